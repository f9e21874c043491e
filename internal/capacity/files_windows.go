package capacity

// OpenFiles is how many files and connections the process may have open. Windows sets no limit that matters.
func OpenFiles() int { return plentyOfFiles }
