import { expect, test } from 'vitest';
import { foreignRows } from '../../dist/core/language.js';
import { isForeign, needsMultilingual } from '../../dist/tokenizer/language.js';

const TRACE = '    at Object.parseCfg (/srv/node_modules/kfz/lib/idx.js:41:7)\n'.repeat(20);
const LOG = '2024-05-01T10:00:03Z sshd[812]: pam_unix(sshd:auth): uid=0 euid=0 tty=ssh rhost=10.0.0.7\n'.repeat(20);

test.each([
  'Me cobraron dos veces.',
  'Où est mon colis ?',
  'Mein Paket ist nicht angekommen',
  'Mijn wachtwoord werkt niet meer',
  'Saya tidak bisa masuk ke akun saya',
  'NO PUEDO ENTRAR EN MI CUENTA',
  'subject: Fattura\nbody: Non ho ricevuto il rimborso, vedi https://example.org/help/where-is-my-refund',
  `Die Anwendung stürzt beim Start immer wieder ab:\n${TRACE}`,
  'Приложение вылетает при вызове `parseConfig(options)`',
  '退款',
  'แอปค้าง',
])('%j is foreign', (text) => expect(isForeign(text)).toBe(true));

test.each([
  '',
  '12345 👍',
  'ok',
  'Wojciech Kowalski',
  'Play Bocanada by Gustavo Cerati',
  'We loved the gnocchi and the tiramisu',
  'The loss is α·β + γ, with λ = 0.5',
  `It crashes on start:\n${TRACE}`,
  LOG,
  'Why does this fail?\n```\nconst precio = obtener(datos) // precio de la factura del cliente\n```',
  'SELECT usr_id, cnt FROM tbl_ordr WHERE dt > now() LIMIT 10;',
])('%j is not', (text) => expect(isForeign(text)).toBe(false));

test('a file needs the multilingual model when over a tenth of it is foreign, wherever those rows are', () => {
  const file = (foreign) => [
    ...Array(5000 - foreign).fill('Where is my parcel?'),
    ...Array(foreign).fill('荷物はどこですか'),
  ];
  expect([[], file(100), file(1000)].map(needsMultilingual)).toEqual([false, false, true]);
});

test('the message counts the rows and names the remedy', () => {
  expect(foreignRows(1212, 4000)).toMatch(/^1,212 of 4,000 rows are mostly not in English.*--model multilingual$/);
});
