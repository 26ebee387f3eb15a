// Stands in for Apple's header with only what the addon uses. GNUstep's own headers do not compile under ARC.
// sdk-metadata.test.ts checks these declarations against metadata generated from the real SDK.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __APPLE__
// The real header brings these in, and with them global names and macros that the addon must not collide with.
#include <MacTypes.h>
#include <objc/objc.h>
#include <os/availability.h>
#else
typedef signed char BOOL;
#define nil nullptr
#define API_AVAILABLE(...)
#endif

#define FOUNDATION_EXPORT extern "C" __attribute__((visibility("default")))
#define NS_NOESCAPE __attribute__((noescape))
#define NS_ENUM(Type, Name) \
  enum Name : Type Name;    \
  enum Name : Type

typedef long NSInteger;
typedef unsigned long NSUInteger;

typedef struct {
  unsigned long state;
  id __unsafe_unretained _Nullable *_Nullable itemsPtr;
  unsigned long *_Nullable mutationsPtr;
  unsigned long extra[5];
} NSFastEnumerationState;

#pragma clang assume_nonnull begin

@protocol NSObject
- (BOOL)isKindOfClass:(Class)aClass;
@end

@protocol NSCopying
@end

@protocol NSFastEnumeration
- (NSUInteger)countByEnumeratingWithState:(NSFastEnumerationState *)state
                                  objects:(id __unsafe_unretained _Nullable[_Nonnull])buffer
                                    count:(NSUInteger)length;
@end

@class NSString;

__attribute__((objc_root_class))
@interface NSObject<NSObject>
+ (instancetype)alloc;
+ (Class)class;
- (instancetype)init;
- (void)setValue:(nullable id)value forKey:(NSString *)key;
@end

@interface NSString : NSObject <NSCopying>
+ (nullable instancetype)stringWithUTF8String:(const char *)text;
@property(nullable, readonly) const char *UTF8String __attribute__((objc_returns_inner_pointer));
@end

#ifndef __APPLE__
@interface NSConstantString : NSString
@end
#endif

@interface NSNumber : NSObject
+ (NSNumber *)numberWithInteger:(NSInteger)value;
@property(readonly) NSInteger integerValue;
@end

@interface NSArray<__covariant Element> : NSObject <NSFastEnumeration>
+ (instancetype)array;
@end

@interface NSMutableArray<Element> : NSArray <Element>
- (void)addObject:(Element)object;
@end

@interface NSDictionary<__covariant Key, __covariant Value> : NSObject <NSFastEnumeration>
+ (instancetype)dictionary;
- (nullable Value)objectForKeyedSubscript:(Key)key;
@end

@interface NSMutableDictionary<Key, Value> : NSDictionary <Key, Value>
- (void)setObject:(Value)object forKey:(Key<NSCopying>)key;
@end

@interface NSURL : NSObject
+ (NSURL *)fileURLWithPath:(NSString *)path;
@property(nullable, readonly, copy) NSString *path;
@end

FOUNDATION_EXPORT NSString *const NSUnderlyingErrorKey;

@interface NSError : NSObject
@property(readonly, copy) NSString *domain;
@property(readonly) NSInteger code;
@property(readonly, copy) NSDictionary<NSString *, id> *userInfo;
@property(readonly, copy) NSString *localizedDescription;
@end

__attribute__((objc_exception))
@interface NSException : NSObject
@property(readonly, copy) NSString *name;
@property(nullable, readonly, copy) NSString *reason;
@end

@interface NSProcessInfo : NSObject
@property(class, readonly, strong) NSProcessInfo *processInfo;
@property(readonly, copy) NSString *operatingSystemVersionString;
@end

#pragma clang assume_nonnull end
