// Explains a wrong sum or count, by giving the student's code one element at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace course {

// `times_counted(i)` runs the code on an input in which only element i matters, and returns how
// often it shows in the result. This says which of the n elements do not count exactly once, or
// returns "" if all that it tries do.
std::string uneven_weights(std::size_t n, const std::function<double(std::size_t)>& times_counted);

}  // namespace course
