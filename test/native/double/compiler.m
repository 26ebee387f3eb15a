// "Compiling" copies the package's two files to a new temporary folder, links as links, and stamps it.
#import "double.h"

static NSString *const kStamp = @"coremldata.bin";
static NSString *const kProgram = @"model.mil";
static NSString *const kWeights = @"weights/weight.bin";

static NSString *Join(NSString *folder, NSString *name) {
  return [folder stringByAppendingPathComponent:name];
}

static BOOL CopyKeepingLinks(NSString *source, NSString *target) {
  NSFileManager *files = [NSFileManager defaultManager];
  NSString *link = [files pathContentOfSymbolicLinkAtPath:source];
  if (link) return [files createSymbolicLinkAtPath:target pathContent:link];
  return [[NSData dataWithContentsOfFile:source] writeToFile:target atomically:NO];
}

// Names the model by its content, as modelKey in support/recordings.ts does. Nil if a file is missing or a link.
static NSString *ModelKey(NSString *compiled) {
  NSMutableArray *digests = [NSMutableArray array];
  for (NSString *name in @[ kProgram, kWeights ]) {
    NSString *path = Join(compiled, name);
    if ([[NSFileManager defaultManager] pathContentOfSymbolicLinkAtPath:path]) return nil;
    NSData *content = [NSData dataWithContentsOfFile:path];
    if (content == nil) return nil;
    [digests addObject:Md5(content)];
  }
  return [digests componentsJoinedByString:@"-"];
}

@implementation MLModel (Compilation)
+ (NSURL *)compileModelAtURL:(NSURL *)url error:(NSError **)error {
  BeginStep(@"compile");
  NSFileManager *files = [NSFileManager defaultManager];
  NSString *package = [url path];
  LogEvent(@{@"event" : @"compile", @"path" : package});
  if (![[package pathExtension] isEqual:@"mlpackage"] || ![files fileExistsAtPath:Join(package, @"Manifest.json")]) {
    return Refuse(error, kIOError, @"Failed to read the model package.", @"A valid manifest does not exist.");
  }
  if (InjectFault(@"compile", error)) return nil;

  NSString *stem = [[package lastPathComponent] stringByDeletingPathExtension];
  NSString *name = [NSString stringWithFormat:@"%@_%@.mlmodelc", stem, [[NSUUID UUID] UUIDString]];
  NSString *compiled = Join(HomePath(@"tmp"), name);
  NSString *data = Join(package, @"Data/com.apple.CoreML");
  [files createDirectoryAtPath:Join(compiled, @"weights") withIntermediateDirectories:YES attributes:nil error:NULL];
  // The compiler reads the program, and only copies the weights.
  if (![[NSData dataWithContentsOfFile:Join(data, @"model.mlmodel")] writeToFile:Join(compiled, kProgram)
                                                                      atomically:NO] ||
      !CopyKeepingLinks(Join(data, kWeights), Join(compiled, kWeights))) {
    return Refuse(error, kIOError, @"Failed to read the model package.", @"A file is missing.");
  }
  [[ModelKey(compiled) ?: @"" dataUsingEncoding:NSUTF8StringEncoding] writeToFile:Join(compiled, kStamp) atomically:NO];
  return [NSURL fileURLWithPath:compiled];
}
@end

NSString *RecordingsOfCompiled(NSString *path, NSError **error) {
  NSString *stamp = [NSString stringWithContentsOfFile:Join(path, kStamp)];
  NSString *key = ModelKey(path);
  if (stamp && key == nil) {
    return Refuse(error, kGenericError, @"Failed to build the model execution plan.",
                  [@"Could not open " stringByAppendingString:Join(path, kWeights)]);
  }
  if (![stamp isEqual:key] || ![[path pathExtension] isEqual:@"mlmodelc"]) {
    return Refuse(error, kGenericError, @"Unable to load model. Compile the model with Xcode.", @"Invalid model.");
  }
  return Join(Setting("COREML_DOUBLE_RECORDINGS"), key);
}
