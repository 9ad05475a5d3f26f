package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// admits reports whether a command may join this host.
// With neither that nor a refusal, it is to wait for the host's end.
func (n notice) admits(role Role, dir stateDir) (bool, error) {
	switch {
	case role == Server && n.Lasting:
		return false, busy(fmt.Sprintf("`slipway serve` is already running on %s, as process %d", dir, n.PID))
	case n.Lasting, role == Reader, role == Lister:
		return true, nil
	case role == Detacher:
		return false, errNotLasting
	case n.Writes:
		return false, busy(fmt.Sprintf("another command, process %d, is changing clusters from %s; "+
			"wait for it, or start `slipway serve` first to run several at once", n.PID, dir))
	}
	return false, nil
}

func (e *Engine) join(ctx context.Context, dir stateDir, role Role) (joined bool, err error) {
	host, leave, err := dir.visit(ctx)
	if err != nil {
		return false, dir.unusable(err)
	}
	if host == nil {
		return false, nil
	}
	if admitted, err := host.admits(role, dir); !admitted {
		return false, errors.Join(err, leave())
	}

	option := grpc.WithChainUnaryInterceptor(dir.explainEnd(*host))
	if host.Lasting {
		option = grpc.WithContextDialer(dir.dialServer)
	}
	if err := e.dialLocal(ctx, dir, client.MetricsNopHandler, option, e.failOnFullDisk(dir)); err != nil {
		if now, _ := dir.host(); now == nil || *now != *host { // it was interrupted just now
			return false, leave()
		}
		return false, errors.Join(fmt.Errorf("%w; its host is process %d", err, host.PID), leave())
	}
	e.onClose(leave)
	e.UI, e.Lasting, e.FirstRelease = host.UI, host.Lasting, host.Queue == ""
	if own := e.config.accountsPath(); role != Lister && own != noAccounts && cmp.Or(host.Accounts, own) != own {
		e.warn("process %d runs this engine with %s, so %s serves only `slipway kubeconfig`",
			host.PID, host.Accounts, own)
	}
	return true, nil
}

// explainEnd turns the loss of a one-command host, which will not come back, into an error that nobody retries.
func (d stateDir) explainEnd(host notice) grpc.UnaryClientInterceptor {
	return func(
		ctx context.Context, method string, request, reply any,
		conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
	) error {
		err := invoke(ctx, method, request, reply, conn, opts...)
		if status.Code(err) != codes.Unavailable {
			return err
		}
		if now, _ := d.host(); now != nil && *now == host {
			return err
		}
		return status.Error(codes.FailedPrecondition, "the command that hosted the engine has ended; "+
			"run this one again, or keep an engine running with `slipway serve`")
	}
}

// dialServer finds `serve` wherever it listens now, so that a command rides out its restart.
func (d stateDir) dialServer(ctx context.Context, _ string) (net.Conn, error) {
	if host, _ := d.host(); host == nil || !host.Lasting {
		return nil, fmt.Errorf("`slipway serve` is no longer running on %s", d)
	}
	options, err := d.clientOptions()
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "tcp", options.HostPort)
}
