import { describe, expect, test } from 'vitest';
import { boilerplateSpans } from '../../dist/core/boilerplate.js';

function ownWords(text) {
  const spans = boilerplateSpans(text);
  const kept = [...spans, [text.length]].map(([start], at) => text.slice(spans[at - 1]?.[1] ?? 0, start));
  return kept.join('').replace(/\s+/g, ' ').trim();
}

const OWN = 'The app crashes every time I open it.';

describe('is found', () => {
  test.each([
    ['signature', '\n\nBest regards,\nA. Writer\nHead of Billing, Example Ltd\n+44 20 7946 0000'],
    ['signature', '\nThanks, Sam\nAccounts Payable'],
    ['signature', '\n-- \nA. Writer | Invoices and payments | www.example.com'],
    ['signature', '\n\nA. Writer\nSenior Accountant\nTel: 020 7946 0000'],
    ['signature', ' Kind regards, A. Writer, Billing Manager, Example Ltd'],
    ['footer', '\n\nThis email and any attachments are\nconfidential. If it reached you by mistake,\ndelete it.'],
    ['footer', '\n\nCONFIDENTIALITY NOTICE: The contents are for the addressee alone.'],
    ['footer', ' Sent from my iPhone'],
    [
      'quote',
      '\n\nOn Mon, 3 Mar 2025 at 09:12, Support <help@example.com> wrote:\n> Your invoice is attached.\n> Thanks',
    ],
    ['quote', '\n\nOn Mon, 3 Mar 2025 at 09:12, Support <\nhelp@example.com> wrote:\n\nYour invoice is attached.'],
    ['quote', '\r\n\r\n-----Original Message-----\r\nFrom: Support\r\n\r\nYour invoice is attached.'],
    ['quote', '\n\nFrom: Support\nSent: Monday\nSubject: Invoice\n\nYour invoice is attached.'],
    ['quote', ' On 3 March, Support wrote: > Your invoice is attached. > Pay it soon.'],
    ['field', '\nticket_id: 48213\nfrom: a@example.com\ncreatedAt: 2025-03-03T09:12:00Z\nstatus: open\nchannel: email'],
    ['template', '\n<!-- Say what you\nexpected. -->\n### Steps to reproduce\n- [x] I searched for duplicates'],
    ['template', '\n<details>\n|Item|Value|\n- [ ] Tests pass'],
    ['log', '\n2025-03-03 09:12:00.473: I loader.cc:64] no such library'],
    ['log', '\n```js\nopenInvoice();\n```'],
    ['log', '\n2025-03-03 09:12:00 ERROR payment failed\nTypeError: x is null\n    at pay (app.js:3:9)'],
  ])('%s: %j', (kind, rest) => {
    expect(ownWords(OWN + rest)).toBe(OWN);
    expect([...new Set(boilerplateSpans(OWN + rest).map((span) => span[2]))]).toEqual([kind]);
  });

  test.each([
    ['a sign-off', 'Thanks!', 'Please cancel it'],
    ['a signature', 'Thanks,\nJo', 'Also refund the charge and mail me at jo@example.com.'],
    ['a footer', 'Copyright Example Ltd, all rights reserved.', 'The council voted to close the bridge.'],
    ["a journey's fields", 'From: London\nTo: Paris', 'We need wheelchair access.'],
    ['code', '```\nopen()```', 'The card was charged twice.'],
  ])('but not what follows %s', (_, boilerplate, more) => {
    expect(ownWords(`${OWN}\n${boilerplate}\n${more}`)).toBe(`${OWN} ${more}`);
  });

  test('around answers between quoted lines, and before a postscript', () => {
    expect(ownWords('> Did it ship?\nNot yet, sorry.\n> When?\nOn Friday.')).toBe('Not yet, sorry. On Friday.');
    expect(ownWords('Re: parcel\nOn 3 March, Sam wrote:\nDid it ship?\nNot yet.')).toContain('Not yet.');
    expect(ownWords(`${OWN}\nRegards,\nSam\n\nPS: Refund Me`)).toBe(`${OWN} PS: Refund Me`);
  });
});

test.each([
  ['a record with no prose', 'id: 7\nstatus: open\nfrom: a@example.com'],
  ['a log', '09:12:00 INFO started\nthe disk is nearly full\n09:12:01 ERROR stopped'],
  ['a notice alone', 'This message is confidential and intended only for the addressee.'],
  ['a quotation alone', '> Your invoice is attached.'],
  ['what a short note points to', 'Any update on this?\n\nOn 3 March, Sam wrote:\n> My parcel is late.'],
  ['a forwarded mail', 'Can you deal with it?\n---- Forwarded message ----\n> My parcel is late.'],
  ['thanks that go on', 'I got the parcel today.\nThanks, but the lid was broken.'],
  ['a wish to unsubscribe', 'Hello there, I get too much mail.\nI want to unsubscribe from it all.'],
  ['a chat', 'Agent: How can I help you?\nCustomer: My parcel is late.'],
  ['a notice after a mere greeting', 'Hi Anna,\nYou are receiving this because your card was declined.'],
  ['a complaint about a mail', `${OWN}\nThe message contained confidential data of another customer.`],
  ['a mail for a team', `${OWN}\nThis email is intended for the billing team.`],
  ['a wrong delivery', `${OWN}\nWe are not the intended recipient of this parcel.`],
  ['an important note', `${OWN}\nImportant note: the server will be down on Friday.`],
  ["a reviewer's disclaimer", 'Great blender overall.\nDisclaimer: I got it for free. It broke after two days.'],
  ['a change of address', `${OWN}\nWe need to change the registered office on our invoices.`],
  ['a payment', `${OWN}\nSent from my account on Monday, the payment never arrived.`],
  ['a request with an address', `${OWN}\nPlease refund order 5521 and write to jo@example.com\nJo`],
  ['shouting', `${OWN}\nWRONG SIZE SENT AND I NEED A REFUND\nCALL ME ON 555-123-4567`],
  ['untidy thanks that go on', `${OWN}\nThanks, still broken\nneed a refund`],
  ['a terse chat', 'Agent: How can I help you?\nCustomer: cancel the subscription'],
  [
    'a timed chat',
    'Call with Acme on Monday\n00:00:05 Agent: Hello.\n[00:00:09] Customer: The card was charged twice.',
  ],
  ['a warning', `${OWN}\nWARNING: this product caught fire in my kitchen.`],
  ['a time of day', `${OWN}\nat the checkout it froze around 10:30`],
  ['a line of tildes', `${OWN}\n~~~~~~~~~~\nThe card was charged twice.`],
  ['a list of tasks', 'Things to do before the launch:\n- [ ] Renew the certificate\n- [x] Pay the invoice'],
  ['steps with a link', `${OWN}\n1. Open https://example.com/pay\n2. Press Pay`],
  ['a table', 'These are the prices for next year.\n| Plan | Price |\n| Pro | $40 |'],
  ['words beside a heading', `${OWN}\n**Actual behavior:** The card was charged twice.`],
  ['a title', `# Actually the worst phone ever\n${OWN}`],
  ['a cited author', 'Smith was an economist.\nIn 1776 he wrote:\nThe butcher is not benevolent.\nThe book sold well.'],
  ["the writer's own earlier words", 'I need help. On 3 March I wrote: cancel it. You charged me again.'],
  ["a product's name", 'product_name: Steel kettle\nreview: It works well and looks good.'],
  ['a status', 'status: delivered\nnote: It was left with a neighbour.'],
])('%s is not boilerplate', (_, text) => expect(boilerplateSpans(text)).toEqual([]));
