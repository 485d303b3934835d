// TODO(); marks an open task. The driver catches it and shows the task with this file and line.
#pragma once

#define TODO() ::course::open_task(__FILE__, __LINE__)

namespace course {

struct OpenTask {
  const char* file;
  int line;
};

[[noreturn]] inline void open_task(const char* file, int line) { throw OpenTask{file, line}; }

}  // namespace course
