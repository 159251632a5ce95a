name: platform
description: The library's platform, with the options in DECLARED
main: index.ts
runtime: nodejs
