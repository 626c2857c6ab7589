release: 1
