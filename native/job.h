// Runs blocking work on libuv's thread pool, behind a promise.
#pragma once

#include <napi.h>

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

namespace kev {

// `Work` runs off the JS thread and must hold no JS value. `Convert` turns its result into one, back on the JS thread.
template <typename Work, typename Convert>
class Job final : public Napi::AsyncWorker {
 public:
  Job(Napi::Env env, Work work, Convert convert)
      : Napi::AsyncWorker(env, "kev-serve:coreml"),
        deferred_(env),
        work_(std::move(work)),
        convert_(std::move(convert)) {}

  Napi::Promise promise() const { return deferred_.Promise(); }

 private:
  // AsyncWorker catches std::exception and hands its message to OnError.
  void Execute() override { result_.emplace(work_()); }

  void OnOK() override {
    try {
      deferred_.Resolve(convert_(Env(), *result_));
    } catch (const Napi::Error &error) {
      OnError(error);
    }
  }

  void OnError(const Napi::Error &error) override { deferred_.Reject(error.Value()); }

  Napi::Promise::Deferred deferred_;
  Work work_;
  Convert convert_;
  std::optional<std::invoke_result_t<Work &>> result_;
};

template <typename Work, typename Convert>
Napi::Value StartJob(Napi::Env env, Work work, Convert convert) {
  // A queued AsyncWorker deletes itself.
  auto *job = new Job<Work, Convert>(env, std::move(work), std::move(convert));
  job->Queue();
  return job->promise();
}

}  // namespace kev
