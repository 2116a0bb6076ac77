package cli

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ballast/ballast/internal/mcp"
)

func (a *App) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve ballast's answers as MCP tools (run by agents)",
		Long: `Serve the Model Context Protocol on standard input and output. "ballast install"
sets it up. The tools are status, advise, rot, footprints, find and outline.
None changes anything, and the last two stay inside the project that the server
was started in.`,
		Example: `  claude mcp add ballast -- ballast mcp`,
		Args:    cobra.NoArgs,
	}
	cmd.Flags().Bool("json", false, "accepted and ignored: the protocol is JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := filepath.Abs(cmp.Or(a.Env("CLAUDE_PROJECT_DIR"), "."))
		if err != nil {
			return err
		}
		server := mcp.Server{Dir: dir, Env: a.Env, Now: a.Now, Version: Version()}
		return server.Serve(cmd.Context(), a.In, a.Out)
	}
	return cmd
}
