// The addon compiles against hand-written headers, so it can use only what they declare.
// This holds those headers to the real SDK.
import { beforeAll, expect, it } from 'vitest';
import { readSdkMetadata } from './support/sdk-metadata.js';
import { SDK, withFault } from './support/sources.js';
import { CLANG_RESOURCES, describeNative, MACOS_HEADERS, mustRun } from './support/tools.js';

let metadata: ReturnType<typeof readSdkMetadata>;

async function declarationsIn(sdk) {
  const includes = [sdk, `${CLANG_RESOURCES}/include`, MACOS_HEADERS].flatMap((folder) => ['-isystem', folder]);
  const args = ['-target', 'arm64-apple-macos14', '-x', 'objective-c++', '-std=c++17', '-fobjc-arc', '-nostdinc'];
  const dump = ['-fsyntax-only', '-Xclang', '-ast-dump=json', '-'];
  const tree = await mustRun('clang++', [...args, ...includes, ...dump], { input: '#import <CoreML/CoreML.h>' });
  return JSON.parse(tree)
    .inner.flatMap((node) => (node.kind === 'LinkageSpecDecl' ? (node.inner ?? []) : [node]))
    .filter(({ name }) => /^(ML|NS)/.test(name));
}

function childrenOf(node, kind) {
  return (node.inner ?? []).filter((child) => child.kind === kind);
}

/** The typings spell `a:b:` as `aB`. */
function memberName({ name, instance }) {
  return (instance ? '-' : '+') + name.replace(/:(\w?)/g, (_, letter) => letter.toUpperCase());
}

function findMember(ownerName, member) {
  const owner = metadata.owners.get(ownerName);
  if (owner?.members.has(member)) return { type: owner.members.get(member) };
  return owner?.parents.map((parent) => findMember(parent, member)).find(Boolean);
}

/** Compares a result's class or enum where the typings keep it. They turn strings and numbers into JS types. */
function typesAgree(declared, generated) {
  const named = /^(?:id<)?(ML\w+|NS(?:Array|Dictionary|URL))/.exec(declared)?.[1];
  if (named) return new RegExp(`\\b${named}\\b`).test(generated);
  return /^(NSU?Integer|double)$/.test(declared) ? generated === 'number' : true;
}

function* checkOwner(node) {
  const owner = node.kind === 'ObjCProtocolDecl' && node.name === 'NSObject' ? 'NSObjectProtocol' : node.name;
  yield [node.name, metadata.owners.has(owner)];
  // A property brings its getter and setter along as implicit methods. The typings list only the property.
  const methods = childrenOf(node, 'ObjCMethodDecl').filter(
    ({ isImplicit, name }) => !(isImplicit && /^set/.test(name)),
  );
  for (const method of methods) {
    const found = findMember(owner, memberName(method));
    const label = `${method.instance ? '-' : '+'}[${node.name} ${method.name}]`;
    yield [label, found !== undefined && typesAgree(method.returnType.qualType, found.type)];
  }
}

function integerIn(node) {
  return node.value ?? node.inner?.map(integerIn).find((value) => value !== undefined);
}

function* checkDeclaration(node) {
  if (/^ObjC(Interface|Protocol)Decl$/.test(node.kind)) yield* checkOwner(node);
  else if (node.kind === 'VarDecl') yield [node.name, metadata.constants.has(node.name)];
  else if (node.kind === 'EnumDecl') {
    for (const constant of childrenOf(node, 'EnumConstantDecl')) {
      yield [constant.name, metadata.constants.get(constant.name) === Number(integerIn(constant))];
    }
  } else if (node.kind !== 'TypedefDecl') yield [`${node.name}, a ${node.kind}, which this test cannot check`, false];
}

async function check(sdk) {
  const results = (await declarationsIn(sdk)).flatMap((node) => [...checkDeclaration(node)]);
  return { checked: results.map(([name]) => name), wrong: results.filter(([, ok]) => !ok).map(([name]) => name) };
}

describeNative('the stand-in headers', () => {
  beforeAll(() => {
    metadata = readSdkMetadata();
  });

  it('declare only classes, selectors, constants and enum values that the SDK has', async () => {
    const { checked, wrong } = await check(SDK);
    expect(wrong).toEqual([]);
    expect(checked).toEqual(
      expect.arrayContaining([
        '+[MLComputePlan loadContentsOfURL:configuration:completionHandler:]',
        '-[MLFeatureProvider featureValueForName:]',
        '-[NSError userInfo]',
        'MLModelCreatorDefinedKey',
        'MLMultiArrayDataTypeFloat16',
      ]),
    );
  });

  it('are seen to be wrong when faults are planted', async () => {
    const sdk = withFault(
      SDK,
      'CoreML/CoreML.h',
      ['MLComputeUnitsAll = 2', 'MLComputeUnitsAll = 4'],
      ['NSArray<NSNumber *> *strides;', 'NSInteger strides;'],
      ['+ (instancetype)featureValueWith', '- (instancetype)featureValueWith'],
      ['MLModelCreatorDefinedKey', 'MLModelUserDefinedKey'],
      ['predictionFromFeatures:', 'predictionFromFeature:'],
    );
    expect((await check(sdk)).wrong).toEqual([
      'MLComputeUnitsAll',
      '-[MLMultiArray strides]',
      '-[MLFeatureValue featureValueWithMultiArray:]',
      'MLModelUserDefinedKey',
      '-[MLModel predictionFromFeature:error:]',
    ]);
  });
});
