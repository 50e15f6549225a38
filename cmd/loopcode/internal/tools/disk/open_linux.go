package disk

import "golang.org/x/sys/unix"

// searchOnly opens a folder that may be passed through but not listed, as /home often is.
const searchOnly = unix.O_PATH
