#include "cpu/cublas/operand.h"

#include "base/text.h"

namespace cudacpu::blas {
namespace {

constexpr const char* advice_on_columns =
    "cuBLAS takes matrices in columns: a leading dimension is the distance from one column to the "
    "next, before any transposing. For C = A * B in rows, swap A with B and m with n, and give "
    "each matrix's row length";

std::string leading_name(const char* matrix) {
  return {'l', 'd', static_cast<char>(std::tolower(*matrix))};
}

}  // namespace

Operand Operand::matrix(const char* name, const void* start, std::size_t element_bytes,
                        cublasOperation_t operation, int rows, int columns, int leading) {
  require(operation <= CUBLAS_OP_C,
          course::text("the operation for ", name, " is not CUBLAS_OP_N, _T or _C"));
  require(rows >= 0 && columns >= 0, "a size is negative");
  if (operation != CUBLAS_OP_N) std::swap(rows, columns);
  require(leading >= std::max(rows, 1),
          course::text(leading_name(name), " is ", leading, ", but ", name, " is stored as ", rows,
                       " x ", columns, ", so it must be at least ", std::max(rows, 1)),
          advice_on_columns);
  return {name, start, element_bytes, rows, columns, leading};
}

Range Operand::span() const {
  const Address first = address_of(start), last = address_of(in_batch<char>(batches - 1));
  const std::size_t elements = std::size_t{1} * (columns - 1) * leading + rows;
  return {std::min(first, last), std::max(first, last) + elements * element_bytes};
}

std::vector<Range> Operand::ranges() const {
  std::vector<Range> all;
  const bool is_dense = leading == rows;
  const std::size_t length = element_bytes * rows * (is_dense ? columns : 1);
  for (int batch = 0; batch < (stride == 0 ? 1 : batches); ++batch) {
    for (int column = 0; column < (is_dense || leading == 0 ? 1 : columns); ++column)
      all.push_back(range_at(in_batch<char>(batch) + element_bytes * column * leading, length));
  }
  return all;
}

std::string Operand::description() const {
  if (is_vector && columns == 1) return name;
  if (is_vector)
    return course::text(name, " (", columns, " elements, with inc", name, " = ", leading, ")");
  return course::text(
      name, " (",
      batches == 1 ? "" : course::text(batches, " matrices, ", stride, " elements apart, of "),
      rows, " x ", columns, ", with ", leading_name(name), " = ", leading, ")");
}

std::string Operand::advice() const {
  return is_vector ? "n and the increments count elements, not bytes" : advice_on_columns;
}

}  // namespace cudacpu::blas
