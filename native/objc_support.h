// What every Objective-C++ file here shares: strings, errors and the guard around calls into Core ML.
#pragma once

#if !__has_feature(objc_arc)
#error "Compile the addon with -fobjc-arc"
#endif

#import <CoreML/CoreML.h>
#import <Foundation/Foundation.h>

#include <functional>
#include <string>

#include "model.h"

namespace kev {

// Runs `work` in an autorelease pool of its own, and turns whatever it throws into std::runtime_error.
// libuv's threads have no pool, and Core ML raises exceptions even from methods that take an NSError.
void Guarded(const std::function<void()> &work);

// The error with those beneath it, which usually hold the real reason. `error` may be nil.
std::string Explain(NSError *error);
[[noreturn]] void Fail(NSError *error);

// Empty for nil.
std::string ToUtf8(NSString *text);
NSString *ToNSString(const std::string &text);
NSURL *FolderUrl(const std::string &path);

MLModelConfiguration *ConfigurationFor(const Target &target);

}  // namespace kev
