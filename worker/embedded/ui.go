package embedded

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/api"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// serveUI serves Temporal's web UI. It mounts the UI's own routes, because the
// UI's server prints to the terminal, exits on a taken port and accepts any Host.
func serveUI(listener net.Listener, frontend *grpc.ClientConn, logger *zap.Logger) (stop func() error, err error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		DefaultNamespace:    namespace,
		DisableWriteActions: true,
		DisableNewsFetch:    true,
		NotifyOnNewVersion:  false,
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	assets, err = fs.Sub(assets, "local")
	if err != nil {
		return nil, err
	}

	log := zap.NewStdLog(logger)
	router := echo.New()
	router.Logger.SetOutput(log.Writer())
	router.Pre(requireLocalHost)
	router.Use(middleware.Secure())
	v1 := router.Group("/api/v1")
	v1.GET("/settings", api.GetSettings(settings))
	v1.GET("/releases", api.GetLatestReleases(settings, api.NewReleaseChecker()))
	v1.GET("/ui-extensions", api.GetUIExtensions(settings, nil))
	v1.GET(api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(frontend)))
	v1.Any("/*", api.TemporalAPIHandler(settings, nil, frontend), route.DisableWriteMiddleware(settings))
	route.SetRenderRoute(router, "/")
	if err := route.SetUIRoutes(router, "", assets, settings); err != nil {
		return nil, err
	}

	server := &http.Server{
		Handler:           http.NewCrossOriginProtection().Handler(router),
		ErrorLog:          log,
		ReadHeaderTimeout: 10 * time.Second,
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("The web UI stopped", zap.Error(err))
		}
	}()
	return server.Close, nil
}

// requireLocalHost keeps out a web page whose own name has been made to resolve
// to loopback. Any port will do, since a tunnel may change it.
func requireLocalHost(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		host := (&url.URL{Host: c.Request().Host}).Hostname()
		if !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			return echo.NewHTTPError(http.StatusForbidden, "open this page at localhost or a loopback address")
		}
		return next(c)
	}
}

// refuseWrites goes by the method called. The UI's own check goes by the URL,
// and lets any write through to a workflow whose id ends in "/query".
func refuseWrites(
	ctx context.Context, method string, request, reply any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
) error {
	for _, verb := range []string{"Get", "List", "Describe", "Count", "Query"} {
		if strings.HasPrefix(path.Base(method), verb) {
			return invoke(ctx, method, request, reply, conn, opts...)
		}
	}
	return status.Error(codes.PermissionDenied, "this web UI is read-only")
}
