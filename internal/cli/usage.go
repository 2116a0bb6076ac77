package cli

import (
	"github.com/spf13/cobra"

	"github.com/ballast/ballast/internal/analysis/usage"
	"github.com/ballast/ballast/internal/query"
	"github.com/ballast/ballast/internal/report"
	"github.com/ballast/ballast/internal/report/doc"
)

func (a *App) usageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage [PATH...]",
		Short: "Add up calls, tokens and dollars",
		Long: `Add up calls, tokens and dollars. A call counts once, wherever it was copied,
so every grouping comes to the same total. A week starts on Monday, and a block
is five hours from the hour of its first call.`,
		Example: `  ballast usage
  ballast usage --by project --since 2w
  ballast usage --all --by month --csv > spend.csv`,
	}
	by := addChoiceFlag(cmd, "by", "group by", usage.Groupings()...)
	scope := addScopeFlags(cmd, 30)
	addSessionFlag(cmd, scope)
	out := addTableFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		scope.Paths = paths
		data, err := a.load(cmd.Context(), *scope)
		if err != nil {
			return err
		}
		defer data.Close()
		result := query.Usage(data, *by)
		return a.print(out, result, func() *doc.Doc { return report.Usage(result) })
	}
	return cmd
}
