// Checks an input against the description, and looks up the output that was recorded for exactly those bytes.
#import <GNUstepBase/NSData+GNUstepBase.h>

#import "double.h"

NSDictionary *ReadJson(NSString *path) {
  NSData *text = [NSData dataWithContentsOfFile:path];
  return text ? [NSJSONSerialization JSONObjectWithData:text options:0 error:NULL] : nil;
}

NSString *Md5(NSData *data) {
  return [[[data md5Digest] hexadecimalRepresentation] lowercaseString];
}

static NSString *ShapeText(NSArray *shape) {
  NSMutableArray *sizes = [NSMutableArray array];
  for (NSNumber *size in shape) [sizes addObject:[NSString stringWithFormat:@"%ld", (long)[size integerValue]]];
  return [sizes componentsJoinedByString:@" x "];
}

static NSString *Mismatch(NSString *name, MLMultiArray *array, MLMultiArrayConstraint *constraint) {
  if (array == nil) return [NSString stringWithFormat:@"Feature %@ is required but not specified.", name];
  if ([array dataType] != [constraint dataType]) return @"MultiArray data type does not match the model description";
  NSString *given = ShapeText([array shape]);
  NSString *wanted = ShapeText([constraint shape]);
  if ([given isEqual:wanted]) return nil;
  return [NSString
      stringWithFormat:@"MultiArray shape (%@) does not match the shape (%@) specified in the model description", given,
                       wanted];
}

// Finite and wrong, as when an operation overflows in fp16 and gives 0.
static NSData *Collapsed(NSData *floats) {
  NSMutableData *copy = [[floats mutableCopy] autorelease];
  float *values = [copy mutableBytes];
  for (size_t at = 0; at < [copy length] / sizeof(float); ++at) {
    if (fabsf(values[at]) > 0.5f) values[at] = 0;
  }
  return copy;
}

static id<MLFeatureProvider> ToFeatures(NSDictionary *recorded) {
  NSMutableDictionary *values = [NSMutableDictionary dictionary];
  for (NSString *name in HasFault(@"nil-outputs") ? nil : recorded) {
    NSDictionary *tensor = [recorded objectForKey:name];
    NSData *bytes = [[[NSData alloc] initWithBase64EncodedString:[tensor objectForKey:@"base64"]
                                                         options:0] autorelease];
    if (HasFault([@"collapse-" stringByAppendingString:name])) bytes = Collapsed(bytes);
    MLMultiArray *array =
        PaddedArray([tensor objectForKey:@"shape"], DataTypeNamed([tensor objectForKey:@"dtype"]), bytes);
    [values setObject:[MLFeatureValue featureValueWithMultiArray:array] forKey:name];
  }
  return [[[MLDictionaryFeatureProvider alloc] initWithDictionary:values error:NULL] autorelease];
}

// Core ML keeps its inputs bound for a while, and lets go of them on a queue of its own.
static void ReleaseLater(NSArray *arrays) {
  // Blocks do not retain what they capture on this runtime.
  [arrays retain];
  RunOnAnotherThread(^{
    usleep(10000);
    for (MLMultiArray *array in arrays) DenseBytes(array);
    [arrays release];
  });
}

id<MLFeatureProvider> Replay(NSString *recordings, MLModelDescription *description, id<MLFeatureProvider> input,
                             NSError **error) {
  NSDictionary *features = [description inputDescriptionsByName];
  // Types and shapes are fixed by the description, so the bytes say the rest. See inputKey in support/recordings.ts.
  NSMutableData *key = [NSMutableData data];
  NSMutableArray *arrays = [NSMutableArray array];
  for (NSString *name in [[features allKeys] sortedArrayUsingSelector:@selector(compare:)]) {
    MLMultiArray *array = [[input featureValueForName:name] multiArrayValue];
    NSString *mismatch = Mismatch(name, array, [[features objectForKey:name] multiArrayConstraint]);
    if (mismatch) return Refuse(error, kFeatureTypeError, @"Failed to evaluate the model's input.", mismatch);
    if (HasFault(@"instant")) continue;
    [key appendData:DenseBytes(array)];
    [arrays addObject:array];
  }

  if ([arrays count] > 0) ReleaseLater(arrays);

  NSDictionary *recorded = ReadJson([NSString stringWithFormat:@"%@/%@.json", recordings, Md5(key)]);
  if (recorded == nil)
    return Refuse(error, kGenericError, @"The double cannot answer.", @"Nothing was recorded for this input.");
  return ToFeatures(recorded);
}
