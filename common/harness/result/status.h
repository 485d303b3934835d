// How a task, a check or a row of the table came out.
#pragma once

#include <array>
#include <ostream>

namespace course {

// The last two are for rows only.
enum class ResultStatus { undecided, pass, fail, todo, skip, measured, needs_gpu };

// As they are printed and stored, in the order above.
constexpr std::array<const char*, 7> names_of(ResultStatus /*any*/) {
  return {"", "pass", "fail", "todo", "skip", "measured", "needs_gpu"};
}

inline const char* name_of(ResultStatus status) {
  return names_of(status).at(static_cast<int>(status));
}

inline std::ostream& operator<<(std::ostream& out, ResultStatus status) {
  return out << name_of(status);
}

}  // namespace course
