package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// The sandbox's network has only a loopback, and only a process inside can listen
// there. So a command starts as the doorman, which is this very program under another name:
// it opens the ports, hands their sockets out to the proxy, and becomes the command.
const (
	doorman    = ownDir + "/doorman"
	doorSocket = ownDir + "/door"
	doorLibs   = ownDir + "/lib"
)

// It is init, so that every program which can start a sandbox can be the doorman.
func init() {
	if len(os.Args) > 2 && os.Args[0] == doorman {
		fmt.Fprintln(os.Stderr, "sandbox:", admit(strings.Split(os.Args[1], ","), os.Args[2:]))
		os.Exit(127)
	}
}

// admit returns only if it fails.
func admit(ports, command []string) error {
	var sockets []int
	for _, text := range ports {
		port, _ := strconv.Atoi(text) // the host has written it
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return err
		}
		file, err := listener.File()
		if err != nil {
			return err
		}
		defer file.Close()
		sockets = append(sockets, int(file.Fd()))
	}
	door, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: doorSocket})
	if err != nil {
		return err
	}
	if _, _, err := door.WriteMsgUnix([]byte{0}, syscall.UnixRights(sockets...), nil); err != nil {
		return err
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	return syscall.Exec(program, command, os.Environ())
}

// throughDoorman makes a command start as the doorman.
func (l *launch) throughDoorman(socket string, ports []string, inImage bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	l.Mounts = append(l.Mounts, Mount{Path: self, At: doorman}, Mount{Path: socket, At: doorSocket})
	l.Args = append([]string{doorman, strings.Join(ports, ",")}, l.Args...)
	if !inImage {
		return nil
	}
	// An image may have another C library, or none, so the doorman brings its own.
	maps, err := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		fields := strings.Fields(line)
		path := fields[len(fields)-1]
		library := Mount{Path: path, At: doorLibs + "/" + filepath.Base(path)}
		if !strings.Contains(filepath.Base(path), ".so") || slices.Contains(l.Mounts, library) {
			continue
		}
		if l.Mounts = append(l.Mounts, library); strings.HasPrefix(filepath.Base(path), "ld-") {
			l.Args = append([]string{library.At, "--library-path", doorLibs}, l.Args...)
		}
	}
	return err
}

// receive returns the listeners that the doorman hands out. Nobody after it is heard.
func receive(door *net.UnixListener, count int) ([]net.Listener, error) {
	conn, err := door.AcceptUnix()
	door.Close()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	control := make([]byte, syscall.CmsgSpace(4*count))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:size])
	if len(messages) != 1 {
		return nil, errors.Join(err, errors.New("the doorman has sent no sockets"))
	}
	sockets, err := syscall.ParseUnixRights(&messages[0])
	var listeners []net.Listener
	for _, socket := range sockets {
		file := os.NewFile(uintptr(socket), "listener")
		listener, failure := net.FileListener(file)
		file.Close()
		if err = errors.Join(err, failure); failure == nil {
			listeners = append(listeners, listener)
		}
	}
	return listeners, err
}
