import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from '../../support/fixtures.js';

const TYPES = join(ROOT, 'node_modules/@nativescript/macos-node-api/types');

/** NativeScript's typings, which are generated from the macOS SDK: its classes and protocols, and its constants. */
export function readSdkMetadata() {
  const owners = new Map();
  const constants = new Map();
  for (const framework of ['Runtime', 'Foundation', 'CoreML']) {
    const text = readFileSync(join(TYPES, `${framework}.d.ts`), 'utf8');
    const source = ts.createSourceFile(framework, text, ts.ScriptTarget.Latest, true);
    for (const node of source.statements) {
      if (ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node)) addOwner(owners, node);
      if (ts.isVariableStatement(node)) addConstants(constants, node.declarationList.declarations[0]);
    }
  }
  return { owners, constants };
}

function addOwner(owners, node) {
  const owner = owners.get(node.name.text) ?? { parents: [], members: new Map() };
  owners.set(node.name.text, owner);
  const parents = (node.heritageClauses ?? []).flatMap(({ types }) => types.map((type) => type.expression.getText()));
  owner.parents.push(...parents.filter((name) => name !== node.name.text));
  for (const member of node.members.filter(({ name }) => name)) {
    const isStatic = ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Static;
    const type = member.type ?? member.parameters?.[0]?.type;
    owner.members.set(`${isStatic ? '+' : '-'}${member.name.getText()}`, type?.getText());
  }
}

/** An enum is a constant whose type lists its cases, so MLComputeUnitsAll is found as MLComputeUnits and All. */
function addConstants(constants, { name, type }) {
  constants.set(name.text, undefined);
  for (const member of type.members ?? [])
    constants.set(name.text + member.name.getText(), Number(member.type.getText()));
}
