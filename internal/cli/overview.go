package cli

import "github.com/spf13/cobra"

func (a *App) overviewCommand() *cobra.Command {
	return &cobra.Command{Use: "ballast", Short: "A profiler for coding-agent context"}
}
