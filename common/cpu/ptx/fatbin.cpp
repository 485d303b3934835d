#include "cpu/ptx/fatbin.h"

#include <elf.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace cudacpu::ptx {
namespace {

struct Wrapper {
  std::uint32_t magic, version;
  const char* container;
};

// The container and each entry in it begin alike.
struct Header {
  std::uint16_t kind, version;
  std::uint32_t entry_header_bytes;
  std::uint64_t payload_bytes;
};

constexpr std::uint16_t ptx_entry = 1;
constexpr std::uint16_t elf_entry = 2;

// A record in the section .nv.info.
struct Attribute {
  std::uint8_t format, name;
  std::uint16_t bytes;
};

constexpr std::uint8_t has_payload = 4;
constexpr std::uint8_t register_count = 0x2f;  // its payload: a symbol's number, then the count

template <class T>
T record_at(std::string_view bytes, std::size_t offset) {
  T record{};
  if (offset <= bytes.size()) bytes.copy(reinterpret_cast<char*>(&record), sizeof record, offset);
  return record;
}

}  // namespace

DeviceCode unpack(const void* wrapper) {
  const char* container = static_cast<const Wrapper*>(wrapper)->container;
  const std::string_view entries(container + sizeof(Header),
                                 record_at<Header>({container, sizeof(Header)}, 0).payload_bytes);
  DeviceCode code;
  for (std::size_t at = 0; at < entries.size();) {
    const auto entry = record_at<Header>(entries, at);
    const std::string_view payload =
        entries.substr(at + entry.entry_header_bytes, entry.payload_bytes);
    if (entry.kind == ptx_entry) code.ptx = payload.substr(0, payload.find('\0'));
    if (entry.kind == elf_entry) code.machine_code = payload;
    at += entry.entry_header_bytes + entry.payload_bytes;
  }
  return code;
}

int registers_of(std::string_view machine_code, std::string_view kernel) {
  const auto file = record_at<Elf64_Ehdr>(machine_code, 0);
  if (std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0) return 0;
  const auto section = [&](std::size_t number) {
    return record_at<Elf64_Shdr>(machine_code, file.e_shoff + number * file.e_shentsize);
  };
  const auto name = [&](std::size_t table, std::size_t offset) {
    const std::string_view rest =
        machine_code.substr(std::min(section(table).sh_offset + offset, machine_code.size()));
    return rest.substr(0, rest.find('\0'));
  };
  Elf64_Shdr info{};
  Elf64_Shdr symbols{};
  for (std::size_t number = 0; number < file.e_shnum; ++number) {
    if (name(file.e_shstrndx, section(number).sh_name) == ".nv.info") info = section(number);
    if (section(number).sh_type == SHT_SYMTAB) symbols = section(number);
  }
  for (std::size_t at = info.sh_offset; at < info.sh_offset + info.sh_size;) {
    const auto attribute = record_at<Attribute>(machine_code, at);
    at += sizeof attribute;
    if (attribute.name == register_count) {
      const auto [number, count] = record_at<std::array<std::uint32_t, 2>>(machine_code, at);
      const auto symbol =
          record_at<Elf64_Sym>(machine_code, symbols.sh_offset + number * sizeof(Elf64_Sym));
      if (name(symbols.sh_link, symbol.st_name) == kernel) return static_cast<int>(count);
    }
    if (attribute.format == has_payload) at += attribute.bytes;
  }
  return 0;
}

}  // namespace cudacpu::ptx
