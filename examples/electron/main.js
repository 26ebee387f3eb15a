import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { app, BrowserWindow, ipcMain } from 'electron';
import { HostedKev, PRELOAD_PATH, serveRenderers } from 'kev-serve/electron';
import { MESSAGES, QUESTIONS } from './inbox.js';

const page = new URL('./index.html', import.meta.url);
const labelsPath = join(app.getPath('userData'), 'labels.json');

const readLabels = () => (existsSync(labelsPath) ? JSON.parse(readFileSync(labelsPath, 'utf8')).labelled : []);

/** Written aside first, so that a crash cannot leave half a file. @param {unknown} labelled */
function saveLabels(labelled) {
  writeFileSync(`${labelsPath}.new`, JSON.stringify({ version: 1, labelled }));
  renameSync(`${labelsPath}.new`, labelsPath);
}

// A second copy of the app would overwrite the first one's labels.
if (!app.requestSingleInstanceLock()) app.exit();

app.whenReady().then(() => {
  // With no model named, the bundled starter answers. For other languages, add { model: 'multilingual', download: true }.
  const loading = HostedKev.load({ onProgress: (progress) => renderers.reportProgress(progress) });
  const labelling = loading.then((kev) => kev.label(QUESTIONS, MESSAGES, { labelled: readLabels() }));
  const renderers = serveRenderers(ipcMain, loading, {
    pages: [page],
    labelling,
    onCorrect: async () => saveLabels(await (await labelling).labelled()),
  });

  const window = new BrowserWindow({
    width: 760,
    height: 800,
    webPreferences: { preload: PRELOAD_PATH, sandbox: true, contextIsolation: true },
  });
  window.webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  window.webContents.on('will-navigate', (event) => event.preventDefault());
  window.loadURL(page.href);
});

app.on('window-all-closed', () => app.quit());
