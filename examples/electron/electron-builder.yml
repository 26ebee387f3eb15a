extends: kev-serve/electron/builder
appId: org.example.kev-inbox
files: [main.js, inbox.js, index.html, page.js, page.css]
mac:
  minimumSystemVersion: "14.0"
