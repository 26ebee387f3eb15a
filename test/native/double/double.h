// A strict stand-in for Core ML, on GNUstep with manual reference counting. It computes nothing: it replays recorded
// outputs, and does every awkward thing that Core ML is allowed or known to do. test/native/README.md describes it.
#pragma once

#import <Foundation/Foundation.h>
#include <unistd.h>

#define API_AVAILABLE(...)
#define NS_NOESCAPE __attribute__((noescape))
#import "../sdk/CoreML/CoreML.h"
#import "../sdk/CoreML/MLComputePlan.h"

@interface MLModelConfiguration (Since15)
- (NSString *)functionName;
@end

// This runtime needs instance variables in the interface, so each public class keeps its state in a private subclass.
// HOLDER defines one for a class that is just one read-only object property.
#define HOLDER(Public, getter)           \
  @implementation Public                 \
  @end                                   \
  @interface Double                      \
  ##Public : Public {                    \
    id _held;                            \
  }                                      \
  @end                                   \
  @implementation Double                 \
  ##Public + (id)holding : (id)value {   \
    Double##Public *holder = [self new]; \
    holder->_held = [value retain];      \
    return [holder autorelease];         \
  }                                      \
  -(id)getter {                          \
    return _held;                        \
  }                                      \
  -(void)dealloc {                       \
    [_held release];                     \
    [super dealloc];                     \
  }                                      \
  @end

enum { kGenericError = 0, kFeatureTypeError = 1, kIOError = 3 };

// rules.m
NSString *Setting(const char *name);
NSString *HomePath(NSString *name);
BOOL HasFault(NSString *name);
void Violation(NSString *message) __attribute__((noreturn));
void LogEvent(NSDictionary *event);
// Starts every slow call: checks the thread and the pool, and prints noise.
void BeginStep(NSString *step);
// Applies the faults asked for. Returns YES if the step must now return nil.
BOOL InjectFault(NSString *step, NSError **error);
// Sets an error whose real reason lies in an underlying one, as Core ML does. Returns nil.
id Refuse(NSError **error, NSInteger code, NSString *summary, NSString *reason);
void RunOnAnotherThread(void (^work)(void));

// arc_bridge.cc
void ThrowCxxException(void) __attribute__((noreturn));

// multi_array.m
MLMultiArrayDataType DataTypeNamed(NSString *name);
MLMultiArray *PaddedArray(NSArray *shape, MLMultiArrayDataType type, NSData *dense);
NSData *DenseBytes(MLMultiArray *array);

// features.m
MLModelDescription *ModelDescription(NSDictionary *recorded);

// compiler.m
// The folder of recordings for a compiled model, or nil unless the double compiled it and it is whole.
NSString *RecordingsOfCompiled(NSString *path, NSError **error);

// replay.m
NSDictionary *ReadJson(NSString *path);
NSString *Md5(NSData *data);
id<MLFeatureProvider> Replay(NSString *recordings, MLModelDescription *description, id<MLFeatureProvider> input,
                             NSError **error);
