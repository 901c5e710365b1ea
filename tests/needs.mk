# What the suites need built besides the library and the simulator.
