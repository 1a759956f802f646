// Preloaded into the Control that is photographed, so that no picture shows the name of a real machine.

import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';

os.hostname = () => 'build';
syncBuiltinESMExports();
