package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the release build; see [Version].
var version string

// Version returns the release, or what the Go tool recorded about the source.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

// started is the annotation of a command that got past cobra's checks.
const started = "started"

// Command returns the tree of commands.
func (a *App) Command() *cobra.Command {
	root := a.overviewCommand()
	root.Version = Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		if err := cmd.ValidateFlagGroups(); err != nil {
			return err
		}
		cmd.Annotations = map[string]string{started: "yes"}
		return nil
	}

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Understand",
		a.showCommand(),
		a.usageCommand(),
		a.profileCommand(),
		a.rotCommand(),
		a.factorsCommand(),
		a.reportCommand(),
	)
	group("Act", // advise, whatif, evict, trim, audit
		a.adviseCommand(),
		a.whatifCommand(),
		a.evictCommand(),
		a.trimCommand(),
		a.auditCommand(),
	)

	group("Live",
		a.statusCommand(),
		a.savingsCommand(),
		a.installCommand(),
		a.uninstallCommand(),
		a.statuslineCommand(),
		a.hookCommand(),
		a.mcpCommand(),
		a.doctorCommand(),
	)
	root.AddCommand(a.refreshCommand())

	group("Repository",
		a.indexCommand(),
		a.findCommand(),
		a.outlineCommand(),
		a.depsCommand(),
		a.hotCommand(),
	)

	group("Share",
		a.shareCommand(),
		a.exportCommand(),
		a.importCommand(),
		a.pushCommand(),
		a.forgetCommand(),
	)

	return root
}
