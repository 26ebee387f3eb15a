#include "objc_support.h"

#include <exception>
#include <optional>
#include <stdexcept>

namespace kev {
namespace {

constexpr int kDeepestCause = 8;

MLComputeUnits ToComputeUnits(Units units) {
  switch (units) {
    case Units::kCpu:
      return MLComputeUnitsCPUOnly;
    case Units::kCpuAndGpu:
      return MLComputeUnitsCPUAndGPU;
    case Units::kCpuAndNeuralEngine:
      return MLComputeUnitsCPUAndNeuralEngine;
    case Units::kAll:
      break;
  }
  return MLComputeUnitsAll;
}

}  // namespace

void Guarded(const std::function<void()> &work) {
  std::optional<std::string> failure;
  // An exception that leaves a pool does not drain it, so everything is caught inside.
  @autoreleasepool {
    try {
      @try {
        work();
      } @catch (NSException *exception) {
        failure = ToUtf8(exception.name) + ": " + ToUtf8(exception.reason);
      }
    } catch (const std::exception &exception) {
      failure = exception.what();
    } catch (...) {
      failure = "an exception of an unknown type";
    }
  }
  if (failure) throw std::runtime_error(*failure);
}

std::string Explain(NSError *error) {
  std::string text;
  for (int depth = 0; error != nil && depth < kDeepestCause; ++depth) {
    if (depth > 0) text += "; caused by: ";
    text += ToUtf8(error.localizedDescription) + " (" + ToUtf8(error.domain) + " " + std::to_string(error.code) + ")";
    id cause = error.userInfo[NSUnderlyingErrorKey];
    error = [cause isKindOfClass:[NSError class]] ? cause : nil;
  }
  return text.empty() ? "it gave no reason" : text;
}

void Fail(NSError *error) {
  throw std::runtime_error(Explain(error));
}

std::string ToUtf8(NSString *text) {
  const char *utf8 = text.UTF8String;
  return utf8 ? utf8 : "";
}

NSString *ToNSString(const std::string &text) {
  NSString *converted = [NSString stringWithUTF8String:text.c_str()];
  if (converted == nil) throw std::runtime_error("a name or path is not valid UTF-8");
  return converted;
}

NSURL *FolderUrl(const std::string &path) {
  if (path.empty()) throw std::runtime_error("the path is empty");
  return [NSURL fileURLWithPath:ToNSString(path)];
}

static bool SelectsFunctions() {
  if (@available(macOS 15.0, *)) return true;
  return false;
}

MLModelConfiguration *ConfigurationFor(const Target &target) {
  MLModelConfiguration *configuration = [[MLModelConfiguration alloc] init];
  configuration.computeUnits = ToComputeUnits(target.units);
  if (target.function_name.empty()) return configuration;
  if (!SelectsFunctions()) throw std::runtime_error("choosing a function needs macOS 15");
  // By its key, because SDKs before 15 do not declare the property, and what they build stays in the cache.
  [configuration setValue:ToNSString(target.function_name) forKey:ToNSString("functionName")];
  return configuration;
}

}  // namespace kev
