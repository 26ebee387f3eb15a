// Lets ARC code run on Debian, which has only GCC's Objective-C runtime.
// clang compiles ARC only for newer runtimes, so the addon is built for gnustep-1.9, and this file supplies the entry
// points of that runtime on top of GCC's.
#include <cxxabi.h>
#include <unwind.h>

#include <cstring>
#include <stdexcept>
#include <typeinfo>

using id = void *;
using SEL = const void *;

struct Module {
  unsigned long version;
  unsigned long size;
  const char *name;
  void *symbols;
};

extern "C" {
void *objc_msg_lookup(id receiver, SEL selector);
SEL sel_registerName(const char *name);
id objc_getClass(const char *name);
id class_getSuperclass(id cls);
const char *class_getName(id cls);
void __objc_exec_class(Module *module);
void *_Block_copy(const void *block);
void _Block_release(const void *block);
extern char _NSConcreteStackBlock[], _NSConcreteGlobalBlock[], _NSConcreteMallocBlock[];
_Unwind_Reason_Code __gxx_personality_v0(int, _Unwind_Action, uint64_t, _Unwind_Exception *, _Unwind_Context *);
}

namespace {

id Send(id receiver, const char *name) {
  const SEL selector = sel_registerName(name);
  return reinterpret_cast<id (*)(id, SEL)>(objc_msg_lookup(receiver, selector))(receiver, selector);
}

id ClassOf(id object) {
  return *static_cast<id *>(object);
}

// Blocks are not objects here, so they cannot be sent messages.
bool IsHeapBlock(id object) {
  return ClassOf(object) == _NSConcreteMallocBlock;
}

bool IsUncounted(id object) {
  return !object || ClassOf(object) == _NSConcreteStackBlock || ClassOf(object) == _NSConcreteGlobalBlock;
}

}  // namespace

// Objective-C exceptions travel as C++ ones, as on a Mac. clang describes each @catch with an instance of this class.
namespace gnustep::libobjc {

struct __objc_class_type_info : std::type_info {
  explicit __objc_class_type_info(const char *name) : type_info(name) {}
  ~__objc_class_type_info() override;
  bool __is_pointer_p() const override { return true; }
  bool __do_catch(const type_info *thrown, void **object, unsigned) const override;
};

__objc_class_type_info::~__objc_class_type_info() = default;

static __objc_class_type_info thrown_object("@thrown");

bool __objc_class_type_info::__do_catch(const type_info *thrown, void **object, unsigned) const {
  if (thrown != &thrown_object) return false;
  for (id cls = ClassOf(*object); cls; cls = class_getSuperclass(cls)) {
    if (std::strcmp(class_getName(cls), name()) == 0) return true;
  }
  return false;
}

}  // namespace gnustep::libobjc

extern "C" {

void objc_exception_throw(id object) {
  auto *exception = static_cast<id *>(abi::__cxa_allocate_exception(sizeof(id)));
  *exception = object;
  abi::__cxa_throw(exception, &gnustep::libobjc::thrown_object, nullptr);
}

_Unwind_Reason_Code __gnustep_objcxx_personality_v0(int version, _Unwind_Action actions, uint64_t exception_class,
                                                    _Unwind_Exception *exception, _Unwind_Context *context) {
  return __gxx_personality_v0(version, actions, exception_class, exception, context);
}

// Core ML is C++ inside, and some of its exceptions get out.
[[noreturn]] void ThrowCxxException() {
  throw std::out_of_range("injected C++ exception");
}

struct Slot {
  void *owner;
  void *cached_for;
  const char *types;
  int version;
  void *method;
};

Slot *objc_msg_lookup_sender(id *receiver, SEL selector, id) {
  thread_local Slot slot;
  slot.method = objc_msg_lookup(*receiver, selector);
  return &slot;
}

// The addon is linked with --wrap. GCC's runtime accepts its module once the header claims the older layout.
void __wrap___objc_exec_class(Module *module) {
  module->version = 8;
  module->size = sizeof(Module);
  __objc_exec_class(module);
}

id objc_retain(id object) {
  if (IsUncounted(object)) return object;
  return IsHeapBlock(object) ? _Block_copy(object) : Send(object, "retain");
}

void objc_release(id object) {
  if (IsUncounted(object)) return;
  if (IsHeapBlock(object)) return _Block_release(object);
  Send(object, "release");
}

id objc_autorelease(id object) {
  return object ? Send(object, "autorelease") : object;
}

void objc_storeStrong(id *variable, id object) {
  const id old = *variable;
  *variable = objc_retain(object);
  objc_release(old);
}

id objc_retainBlock(id block) {
  return _Block_copy(block);
}

id objc_retainAutoreleasedReturnValue(id object) {
  return objc_retain(object);
}

id objc_autoreleaseReturnValue(id object) {
  return objc_autorelease(object);
}

id objc_retainAutorelease(id object) {
  return objc_autorelease(objc_retain(object));
}

id objc_retainAutoreleaseReturnValue(id object) {
  return objc_retainAutorelease(object);
}

void *objc_autoreleasePoolPush() {
  return Send(objc_getClass("NSAutoreleasePool"), "new");
}

void objc_autoreleasePoolPop(void *pool) {
  Send(pool, "release");
}

}  // extern "C"
