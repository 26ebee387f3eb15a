// A sandboxed preload is one CommonJS file that may require nothing but 'electron'.
import electron = require('electron');

import type { Bridge, CHANNELS } from './wire.js' with { 'resolution-mode': 'import' };

const channels: typeof CHANNELS = { call: 'kev-serve:call', progress: 'kev-serve:progress' };
const { contextBridge, ipcRenderer } = electron;

const bridge: Bridge = {
  call: (call) => ipcRenderer.invoke(channels.call, call),
  onProgress(listener) {
    // The event stays here: its `sender` would hand the page all of ipcRenderer.
    const forward = (_event: unknown, progress: Parameters<typeof listener>[0]): void => listener(progress);
    ipcRenderer.on(channels.progress, forward);
    return () => void ipcRenderer.removeListener(channels.progress, forward);
  },
};

contextBridge.exposeInMainWorld('kevBridge', bridge);
