#!/usr/bin/env node
// Each grammar package runs `node-gyp-build` at install, which compiles a native module where none is prebuilt. Only
// their WebAssembly is used, so package.json puts this program, which does nothing, in its place.
