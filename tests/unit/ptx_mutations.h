// Damages PTX at random, and takes whatever still parses through the decoder.
#pragma once

#include <list>
#include <random>
#include <string>
#include <vector>

#include "cpu/engine/program.h"
#include "cpu/ptx/parser.h"

// Whether it parsed. Anything but a SyntaxError is a failure.
inline bool decodes(const std::string& text) {
  std::list<std::vector<std::byte>> memory;
  try {
    cudacpu::Program program({text}, [&](const cudacpu::ptx::Variable& variable) {
      return cudacpu::address_of(memory.emplace_back(variable.initial_bytes.size()).data());
    });
    const std::vector<cudacpu::ptx::Function>& functions = program.module().functions;
    for (std::size_t number = 0; number < functions.size(); ++number) {
      program.kernel(functions[number].name);
      if (functions[number].has_body) program.routine(number);
    }
    return true;
  } catch (const cudacpu::ptx::SyntaxError&) {
    return false;
  }
}

inline std::string mutated(std::string text, unsigned seed) {
  const std::vector<std::string> pieces = {
      "{",   "}",           "(",   ")",     "[",     "]",   ";",   ",",  "|",  "!",
      "@",   "-",           "_",   ":",     "\"",    "\\",  "/*",  "0",  "0x", "0f",
      "1.e", "99999999999", ".b8", ".pred", ".b128", ".v4", "%r1", "%p1"};
  std::mt19937 random(seed);
  for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
    const std::size_t at = random() % text.size();
    const std::size_t length = random() % 12;
    const std::size_t kind = random() % 3;
    const std::string inserted = kind == 0   ? ""
                                 : kind == 1 ? pieces[random() % pieces.size()]
                                             : text.substr(random() % text.size(), 20);
    text.replace(at, length, inserted);
  }
  return text;
}
