"""One package per benchmark, and the contract that each of them fulfils."""
