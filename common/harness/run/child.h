// A forked process that reports to its parent line by line, with all its printing captured.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

namespace course {

class Child {
 public:
  struct Ending {
    std::string how;  // such as "exited with code 1"
    std::string output;
    bool killed_by_another = false;  // such as the system, when it is short of memory
  };

  // Runs `body` in a new process and passes each line that it sends to `receive`. The process is
  // killed if it prints without end, or sends nothing for `patience_seconds`.
  static Ending run(const std::function<void(Child&)>& body,
                    const std::function<void(const std::string&)>& receive, int patience_seconds);

  void send(const std::string& line) const;
  std::string take_output() const;

 private:
  struct Mailbox;

  Child(Mailbox* mailbox, int bell, int output) : mailbox_(mailbox), bell_(bell), output_(output) {}

  void ring() const;
  std::string listen(int bell, const std::function<void(const std::string&)>& receive,
                     int patience_seconds) const;

  Mailbox* mailbox_;
  int bell_;
  int output_;
  pid_t pid_ = 0;
};

}  // namespace course
