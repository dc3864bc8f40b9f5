package plugins

import (
	"fmt"
	"io/fs"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

func trimExecutableSuffix(name string) string { return strings.TrimSuffix(name, ".exe") }

func isExecutable(file fs.FileInfo) bool { return strings.HasSuffix(file.Name(), ".exe") }

// checkPrivate refuses a path that anyone may write but this user, the system
// and its administrators.
func checkPrivate(path string) error {
	const writing = windows.FILE_WRITE_DATA | windows.FILE_APPEND_DATA | windows.WRITE_DAC |
		windows.WRITE_OWNER | windows.GENERIC_WRITE | windows.GENERIC_ALL
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	shared := fmt.Errorf("other users can write to %s", path)
	list, _, err := security.DACL()
	if err != nil || list == nil {
		return shared
	}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(list, i, &entry); err != nil {
			return err
		}
		applies := entry.Header.AceType == windows.ACCESS_ALLOWED_ACE_TYPE && entry.Header.AceFlags&windows.INHERIT_ONLY_ACE == 0
		if !applies || entry.Mask&writing == 0 {
			continue
		}
		who := (*windows.SID)(unsafe.Pointer(&entry.SidStart))
		if !who.Equals(user.User.Sid) && !who.IsWellKnown(windows.WinLocalSystemSid) && !who.IsWellKnown(windows.WinBuiltinAdministratorsSid) {
			return shared
		}
	}
	return nil
}
