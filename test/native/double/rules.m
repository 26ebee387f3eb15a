// What the double demands of its caller, the faults it can inject, and its log.
#include <fcntl.h>
#include <node_api.h>
#include <pthread.h>

#import "double.h"

// v8::Isolate::TryGetCurrent, which is null on any thread that runs no JavaScript, workers included.
extern void *CurrentIsolate(void) __asm__("_ZN2v87Isolate13TryGetCurrentEv");

NSString *Setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? [NSString stringWithUTF8String:value] : nil;
}

NSString *HomePath(NSString *name) {
  NSString *home = Setting("COREML_DOUBLE_HOME");
  if (home == nil) Violation(@"COREML_DOUBLE_HOME is not set");
  return [home stringByAppendingPathComponent:name];
}

BOOL HasFault(NSString *name) {
  return [[Setting("COREML_DOUBLE_FAULTS") componentsSeparatedByString:@" "] containsObject:name];
}

void Violation(NSString *message) {
  fprintf(stderr, "Core ML double: %s\n", [message UTF8String]);
  abort();
}

void LogEvent(NSDictionary *event) {
  NSMutableData *line = [[[NSJSONSerialization dataWithJSONObject:event options:0 error:NULL] mutableCopy] autorelease];
  [line appendBytes:"\n" length:1];
  // One appending write, so that the lines of several processes do not mix.
  const int log = open([HomePath(@"events.jsonl") fileSystemRepresentation], O_WRONLY | O_APPEND | O_CREAT, 0644);
  if (log < 0 || write(log, [line bytes], [line length]) < 0) Violation(@"cannot write the event log");
  close(log);
}

void BeginStep(NSString *step) {
  if ([NSAutoreleasePool currentPool] == nil) Violation(@"called without an autorelease pool");
  if (CurrentIsolate()) Violation([step stringByAppendingString:@" was called on a JS thread"]);
  if (HasFault(@"quiet")) return;
  // Once at this moment, and once through C's buffer, which a pipe receives only at exit.
  dprintf(STDOUT_FILENO, "E5RT noise from the double: %s\n", [step UTF8String]);
  printf("buffered noise from the double: %s\n", [step UTF8String]);
}

static NSError *ErrorWith(NSString *domain, NSInteger code, NSString *text, NSError *cause) {
  NSMutableDictionary *info = [NSMutableDictionary dictionaryWithObject:text forKey:NSLocalizedDescriptionKey];
  if (cause) [info setObject:cause forKey:NSUnderlyingErrorKey];
  return [NSError errorWithDomain:domain code:code userInfo:info];
}

id Refuse(NSError **error, NSInteger code, NSString *summary, NSString *reason) {
  if (error) *error = ErrorWith(@"com.apple.CoreML", code, summary, ErrorWith(@"com.apple.CoreML", code, reason, nil));
  return nil;
}

BOOL InjectFault(NSString *step, NSError **error) {
  if (HasFault(@"instant")) return NO;
  BOOL (^asked)(NSString *) = ^(NSString *fault) {
    return HasFault([NSString stringWithFormat:@"%@-%@", step, fault]);
  };
  if (asked(@"slow")) usleep(20000);
  if (asked(@"hold")) {
    LogEvent(@{@"event" : @"held", @"step" : step});
    while (access([HomePath(@"release") fileSystemRepresentation], F_OK) != 0) usleep(5000);
  }
  if (asked(@"exception")) [NSException raise:NSInvalidArgumentException format:@"injected exception"];
  if (asked(@"cxx-exception")) ThrowCxxException();
  if (asked(@"silent")) return YES;
  if (asked(@"disk-full")) {
    NSError *cause = ErrorWith(NSPOSIXErrorDomain, ENOSPC, @"The operation could not be completed.", nil);
    *error = ErrorWith(@"com.apple.CoreML", kIOError, @"Failed to write a file.", cause);
    return YES;
  }
  // Cocoa leaves the error undefined after a success, so a stale one is fair.
  Refuse(error, kGenericError, @"Something failed.", @"injected\nerror");
  return asked(@"error");
}

static void *RunBlock(void *block) {
  @autoreleasepool {
    ((void (^)(void))block)();
    Block_release(block);
  }
  return NULL;
}

void RunOnAnotherThread(void (^work)(void)) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, RunBlock, Block_copy(work)) != 0) Violation(@"cannot start a thread");
  pthread_detach(thread);
}

@implementation NSProcessInfo (Double)
- (NSString *)operatingSystemVersionString {
  return Setting("COREML_DOUBLE_OS") ?: @"Version 14.5 (Build 23F79)";
}
@end

static napi_value LiveObjects(napi_env env, napi_callback_info info) {
  int count = 0;
  Class *classes = GSDebugAllocationClassList();
  for (Class *next = classes; *next; ++next) {
    const char *name = class_getName(*next);
    if (strncmp(name, "ML", 2) == 0 || strncmp(name, "Double", 6) == 0) count += GSDebugAllocationCount(*next);
  }
  free(classes);
  napi_value result;
  napi_create_int32(env, count, &result);
  return result;
}

// The library is a Node addon too. Loading it as one starts the count of Core ML objects, and exports liveObjects().
NAPI_MODULE_INIT() {
  @autoreleasepool {
    GSDebugAllocationActive(YES);
  }
  napi_value function;
  napi_create_function(env, "liveObjects", NAPI_AUTO_LENGTH, LiveObjects, NULL, &function);
  napi_set_named_property(env, exports, "liveObjects", function);
  return exports;
}
