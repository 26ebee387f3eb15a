import { app, BrowserWindow, ipcMain } from 'electron';
import { HostedKev, PRELOAD_PATH, serveRenderers } from 'kev-serve/electron';

const page = new URL('./index.html', import.meta.url);

app.whenReady().then(() => {
  // With no model named, the bundled starter answers. For Kev itself, add { model: 'kev-0.5b', download: true }.
  const loading = HostedKev.load({ onProgress: (progress) => renderers.reportProgress(progress) });
  const renderers = serveRenderers(ipcMain, loading, { pages: [page] });

  const window = new BrowserWindow({
    width: 640,
    height: 720,
    webPreferences: { preload: PRELOAD_PATH, sandbox: true, contextIsolation: true },
  });
  window.webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  window.webContents.on('will-navigate', (event) => event.preventDefault());
  window.loadURL(page.href);
});

app.on('window-all-closed', () => app.quit());
