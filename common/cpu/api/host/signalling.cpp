// The linker sends the program's mutexes, semaphores and pipes through this file. A stream callback
// may use them to tell the host that it has run, or to share memory with another.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "cpu/api/host/access.h"

namespace cudacpu {
namespace {

const char any_file = 0;  // stands for them all, since a pipe's two ends have different numbers

int after_locking(int status, int change) {
  if (status == 0 && mode != Mode::runtime) mutexes_held += change;
  return status;
}

int after_waiting(int status, const sem_t* semaphore) {
  if (status == 0) after_atomic_read(semaphore);
  return status;
}

}  // namespace

#define WRAP(Result, name, parameters) \
  Result __real_##name parameters;     \
  Result __wrap_##name parameters

extern "C" {

WRAP(int, pthread_mutex_lock, (pthread_mutex_t * mutex)) {
  return after_locking(__real_pthread_mutex_lock(mutex), 1);
}

WRAP(int, pthread_mutex_trylock, (pthread_mutex_t * mutex)) {
  return after_locking(__real_pthread_mutex_trylock(mutex), 1);
}

WRAP(int, pthread_mutex_unlock, (pthread_mutex_t * mutex)) {
  return after_locking(__real_pthread_mutex_unlock(mutex), mutexes_held > 0 ? -1 : 0);
}

WRAP(int, sem_post, (sem_t * semaphore)) {
  before_atomic_write(semaphore);
  return __real_sem_post(semaphore);
}

WRAP(int, sem_wait, (sem_t * semaphore)) {
  return after_waiting(__real_sem_wait(semaphore), semaphore);
}

WRAP(int, sem_trywait, (sem_t * semaphore)) {
  return after_waiting(__real_sem_trywait(semaphore), semaphore);
}

WRAP(int, sem_timedwait, (sem_t * semaphore, const timespec* until)) {
  return after_waiting(__real_sem_timedwait(semaphore, until), semaphore);
}

WRAP(ssize_t, write, (int file, const void* bytes, size_t count)) {
  if (file > STDERR_FILENO) before_atomic_write(&any_file);
  return __real_write(file, bytes, count);
}

WRAP(ssize_t, read, (int file, void* bytes, size_t count)) {
  const ssize_t got = __real_read(file, bytes, count);
  if (got > 0) after_atomic_read(&any_file);
  return got;
}

}  // extern "C"

#undef WRAP

}  // namespace cudacpu
