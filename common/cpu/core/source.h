// The program's own text, for messages. A place is FILE:LINE.
#pragma once

#include <string>
#include <vector>

namespace cudacpu {

// From the working folder.
std::string relative(const std::string& place);

std::string file_of(const std::string& place);
int line_number(const std::string& place);

// "line 7" if `place` is in the same file as `beside`, else the whole place.
std::string line_text(const std::string* place, const std::string* beside);

// Up to `lines` lines from there on, or nothing if the file cannot be read.
std::string source_at(const std::string& place, int lines);

// Whether the statement that starts at `place` may hold a return. True if it cannot be read.
bool may_return_at(const std::string& place);

// The names in that line.
std::vector<std::string> names_at(const std::string& place);

// Of the function that is defined at `place`; empty if its text does not tell.
std::string parameter_name(const std::string& place, const std::string& function,
                           std::size_t position);

}  // namespace cudacpu
