// MLMultiArray: never zeroed, seldom contiguous, and its bytes are only lent.
#import "double.h"

// As a float of any width this is NaN, and as an integer it is -1.
enum { kJunk = 0xff };

MLMultiArrayDataType DataTypeNamed(NSString *name) {
  NSDictionary *types = @{
    @"int32" : @(MLMultiArrayDataTypeInt32),
    @"float16" : @(MLMultiArrayDataTypeFloat16),
    @"float32" : @(MLMultiArrayDataTypeFloat32),
    @"float64" : @(MLMultiArrayDataTypeDouble),
    @"int8" : @131080,
  };
  return [[types objectForKey:name] integerValue];
}

typedef enum { kContiguous, kPaddedRows, kColumnMajor } Layout;

@interface DoubleMultiArray : MLMultiArray {
 @public
  NSArray *_shape;
  NSArray *_strides;
  MLMultiArrayDataType _dataType;
  NSMutableData *_storage;
}
@end

@implementation MLMultiArray
+ (id)alloc {
  return [DoubleMultiArray allocWithZone:NULL];
}
@end

@implementation DoubleMultiArray
@synthesize shape = _shape, strides = _strides, dataType = _dataType;

- (size_t)width {
  return (_dataType & 0xff) / 8;
}

- (void)allocate:(Layout)layout {
  const NSUInteger rank = [_shape count];
  NSMutableArray *strides = [_shape mutableCopy];
  NSInteger stride = 1;
  for (NSUInteger step = 0; step < rank; ++step) {
    const NSUInteger axis = layout == kColumnMajor ? step : rank - 1 - step;
    [strides replaceObjectAtIndex:axis withObject:@(stride)];
    stride *= [[_shape objectAtIndex:axis] integerValue];
    if (step == 0 && layout == kPaddedRows) stride += 16 - stride % 16;
  }
  [_strides release];
  _strides = strides;
  [_storage release];
  _storage = [[NSMutableData alloc] initWithLength:stride * [self width]];
  memset([_storage mutableBytes], kJunk, [_storage length]);
}

// Element by element, so that it shares no shortcut with the addon's own copy.
- (void)forEachElement:(void (^)(char *element, size_t index))visit {
  const NSUInteger rank = [_shape count];
  size_t shape[rank + 1], strides[rank + 1], count = 1;
  for (NSUInteger axis = 0; axis < rank; ++axis) {
    count *= shape[axis] = [[_shape objectAtIndex:axis] integerValue];
    strides[axis] = [[_strides objectAtIndex:axis] integerValue] * [self width];
  }
  char *bytes = [_storage mutableBytes];
  for (size_t index = 0; index < count; ++index) {
    size_t offset = 0, rest = index;
    for (NSUInteger axis = rank; axis-- > 0; rest /= shape[axis]) offset += rest % shape[axis] * strides[axis];
    visit(bytes + offset, index);
  }
}

- (void)store:(NSData *)dense layout:(Layout)layout {
  [self allocate:layout];
  const size_t width = [self width];
  const char *bytes = [dense bytes];
  [self forEachElement:^(char *element, size_t index) {
    memcpy(element, bytes + index * width, width);
  }];
}

- (id)initWithShape:(NSArray *)shape dataType:(MLMultiArrayDataType)dataType error:(NSError **)error {
  if (InjectFault(@"array", error)) {
    [self release];
    return nil;
  }
  _shape = [shape copy];
  _dataType = dataType;
  [self allocate:kContiguous];
  return self;
}

// The copy is spoilt and freed on return, so a pointer that escapes reads junk, and ASan reports it.
- (void)lend:(void (^)(void *bytes, NSInteger size))borrower {
  const size_t size = [_storage length];
  void *copy = memcpy(malloc(size), [_storage bytes], size);
  borrower(copy, size);
  explicit_bzero(copy, size);
  free(copy);
}

- (void)getBytesWithHandler:(void(NS_NOESCAPE ^)(const void *, NSInteger))handler {
  [self lend:^(void *bytes, NSInteger size) {
    handler(bytes, HasFault(@"short-buffer") ? 1 : size);
  }];
}

- (void)getMutableBytesWithHandler:(void(NS_NOESCAPE ^)(void *, NSInteger, NSArray<NSNumber *> *))handler {
  if (HasFault(@"instant")) return handler([_storage mutableBytes], [_storage length], _strides);
  [self store:DenseBytes(self) layout:kPaddedRows];
  [self lend:^(void *bytes, NSInteger size) {
    handler(bytes, size, _strides);
    memcpy([_storage mutableBytes], bytes, size);
  }];
}

- (void)dealloc {
  [_shape release];
  [_strides release];
  [_storage release];
  [super dealloc];
}
@end

MLMultiArray *PaddedArray(NSArray *shape, MLMultiArrayDataType type, NSData *dense) {
  DoubleMultiArray *array = [[DoubleMultiArray new] autorelease];
  array->_shape = [shape copy];
  array->_dataType = type;
  [array store:dense layout:HasFault(@"column-major") ? kColumnMajor : kPaddedRows];
  if (HasFault(@"nan")) memset([array->_storage mutableBytes], kJunk, [array->_storage length]);
  return array;
}

NSData *DenseBytes(MLMultiArray *source) {
  DoubleMultiArray *array = (DoubleMultiArray *)source;
  const size_t width = [array width];
  size_t length = width;
  for (NSNumber *size in [array shape]) length *= [size integerValue];
  NSMutableData *dense = [NSMutableData dataWithLength:length];
  char *bytes = [dense mutableBytes];
  [array forEachElement:^(char *element, size_t index) {
    memcpy(bytes + index * width, element, width);
  }];
  return dense;
}
