#include "cpu/api/errors.h"

#include <utility>

namespace cudacpu {

Errors::OfThread& Errors::of_this_thread() {
  thread_local auto* const state = new OfThread;  // used again while the thread exits
  return *state;
}

void Errors::begin_call() { of_this_thread().returned.clear(); }

void Errors::record(const course::Operation& call, const CallError& error) {
  newest_ = std::make_shared<Failure>(Failure{error.error, call.site, error.explanation});
  if (std::optional<UnplacedFinding>& explanation = newest_->explanation) {
    explanation->what =
        call.call + " failed with " + cudaGetErrorName(error.error) + ": " + explanation->what;
    if (explanation->kind != Kind::cuda_error) {
      report_unread();
      // A call that failed has left its handle null, and has been named.
      if (explanation->kind != Kind::bad_handle || !has_reported_unread_)
        log_.report(call.site, *explanation);
      explanation.reset();
    }
  }
  if (call.is_work()) log_.note_failed_work();
  of_this_thread().returned = {newest_};
  if (error.error != cudaErrorNotReady) of_this_thread().uncleared.push_back(newest_);
}

void Errors::record_of_library(const course::Operation& call, const std::string& status,
                               UnplacedFinding explanation) {
  explanation.what = call.call + " failed with " + status + ": " + explanation.what;
  log_.note_failed_work();
  if (explanation.kind != Kind::cuda_error) return log_.report(call.site, explanation);
  newest_ = std::make_shared<Failure>(Failure{cudaErrorUnknown, call.site, explanation});
  of_this_thread().returned = {newest_};
}

cudaError_t Errors::look_at_last(bool clear) {
  OfThread& thread = of_this_thread();
  thread.returned = thread.uncleared;
  if (clear) thread.uncleared.clear();
  for (const auto& failure : thread.returned) ++failure->times_read;
  return thread.returned.empty() ? cudaSuccess : thread.returned.back()->error;
}

void Errors::note_discarded() {
  for (const auto& failure : of_this_thread().returned) {
    if (--failure->times_read == 0) unread_.push_back(failure);
  }
}

void Errors::fail_for_good(cudaError_t error) {
  sticky_ = error;
  throw CallError{error, std::nullopt};
}

void Errors::fail_if_broken() const {
  if (sticky_ != cudaSuccess) throw CallError{sticky_, std::nullopt};
}

void Errors::report_unread() {
  for (const auto& failure : std::exchange(unread_, {})) {
    if (failure->times_read > 0) continue;
    if (const auto explanation = std::exchange(failure->explanation, std::nullopt)) {
      has_reported_unread_ = !log_.is_holding();
      log_.report(
          failure->site,
          {Kind::unchecked_error, explanation->what + ", and the program never looked at the error",
           explanation->fix +
               ". Check what every call returns, and cudaGetLastError() after every launch"});
    }
  }
}

void Errors::explain_newest() {
  if (newest_ == nullptr) return;
  if (const auto& explanation = newest_->explanation) log_.report(newest_->site, *explanation);
}

}  // namespace cudacpu
