package live

import (
	"os/exec"
	"syscall"
)

func startDetached(cmd *exec.Cmd) error {
	const detachedProcess, belowNormalPriority = 0x8, 0x4000
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: detachedProcess | belowNormalPriority | syscall.CREATE_NEW_PROCESS_GROUP}
	return cmd.Start()
}
