//go:build unix

package live

import (
	"os/exec"
	"syscall"
)

func startDetached(cmd *exec.Cmd) error {
	const niceness = 10
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, niceness) // only a courtesy
	return nil
}
