package stage

import "fmt"

// Trace returns the log that a runner writes for a job whose last command has failed.
func Trace(command, output string) string {
	return fmt.Sprintf("\x1b[0KRunning with gitlab-runner 18.0.0\x1b[0;m\n"+
		"section_start:1700000000:step_script\r\x1b[0K\x1b[36;1mExecuting \"step_script\" stage of the job script\x1b[0;m\n"+
		"\x1b[32;1m$ %s\x1b[0;m\n%s\nsection_end:1700000009:step_script\r\x1b[0K"+
		"\x1b[31;1mERROR: Job failed: exit code 1\n\x1b[0;m\n", command, output)
}
