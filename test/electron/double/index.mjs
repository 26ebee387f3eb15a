// Stands in for the 'electron' module, so that `npm test` needs no display; test/integration/electron runs the real one.
// A utility process is a real child process, and a window's preload runs in a context of its own, behind a message port.
import { fork } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { MessageChannel } from 'node:worker_threads';

export const app = Object.assign(new EventEmitter(), { isReady: () => true });

export const session = { defaultSession: { resolveProxy: async (_url) => 'DIRECT' } };

/** Every utility process so far, as a ChildProcess. */
export const children = [];

export const utilityProcess = {
  fork(path, args, { cwd, env }) {
    const execArgv = ['--import', new URL('./parent-port.mjs', import.meta.url).href];
    const child = fork(path, args, { cwd, env, execArgv, serialization: 'advanced' });
    children.push(child);
    const handle = new EventEmitter();
    child.on('message', (message) => handle.emit('message', message));
    child.on('exit', (code) => handle.emit('exit', code ?? 1));
    return Object.assign(handle, {
      postMessage: (message) => void child.send(message, () => undefined),
      kill: () => child.kill(),
    });
  },
};

const handlers = new Map();

export const ipcMain = {
  handle(channel, handler) {
    if (handlers.has(channel)) throw new Error(`Attempted to register a second handler for '${channel}'`);
    handlers.set(channel, handler);
  },
  removeHandler: (channel) => handlers.delete(channel),
};

export class BrowserWindow {
  webContents = Object.assign(new EventEmitter(), { isDestroyed: () => false });
  /** What the preload has exposed to the page. */
  globals = {};

  constructor({ webPreferences }) {
    this.preload = webPreferences.preload;
  }

  loadURL(url) {
    const { port1: mainPort, port2: pagePort } = new MessageChannel();
    const senderFrame = { url, parent: null };
    this.frame = senderFrame;
    this.webContents.emit('did-navigate');
    this.webContents.send = (channel, payload) => mainPort.postMessage({ channel, payload });
    mainPort.on('message', async ({ id, channel, payload }) => {
      try {
        if (!handlers.has(channel)) throw new Error(`No handler registered for '${channel}'`);
        const result = await handlers.get(channel)({ sender: this.webContents, senderFrame: this.frame }, payload);
        mainPort.postMessage({ id, result });
      } catch (error) {
        mainPort.postMessage({ id, failure: error.message });
      }
    });
    this.#runPreload(ipcRendererOn(pagePort));
    for (const port of [mainPort, pagePort]) port.unref();
  }

  /** A sandboxed preload is a plain script, and its `require` knows no packages or files. */
  #runPreload(ipcRenderer) {
    const contextBridge = { exposeInMainWorld: (name, api) => Object.assign(this.globals, { [name]: api }) };
    const require = (name) => {
      if (name !== 'electron') throw new Error(`module not found: ${name}`);
      return { contextBridge, ipcRenderer };
    };
    runInNewContext(readFileSync(this.preload, 'utf8'), { require, exports: {} });
  }
}

function ipcRendererOn(port) {
  const ipcRenderer = new EventEmitter();
  const replies = new EventEmitter();
  let count = 0;
  port.on('message', ({ id, channel, payload, ...reply }) =>
    channel ? ipcRenderer.emit(channel, { sender: ipcRenderer }, payload) : replies.emit(id, reply),
  );
  ipcRenderer.invoke = (channel, payload) =>
    new Promise((resolve, reject) => {
      const id = String(count++);
      port.postMessage({ id, channel, payload });
      replies.once(id, ({ result, failure }) => (failure ? reject(new Error(failure)) : resolve(result)));
    });
  return ipcRenderer;
}
