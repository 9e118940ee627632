// Package client speaks Spark Connect: sessions, retries, reattaching, uploads and errors.
package client

import (
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/gleed/gleed/internal/base/errs"
)

const (
	defaultPort = "15002"
	tokenEnv    = "SPARK_CONNECT_AUTHENTICATE_TOKEN"
	// window keeps what is in flight below the 10 MiB that the server can send again after a cut.
	window = 4 << 20
)

// Conn is a connection to a server. It is safe for concurrent use.
type Conn struct {
	grpc *grpc.ClientConn
	endpoint
	stopping *stopping
}

type endpoint struct {
	address, token, user, agent string
	secure                      bool
	headers                     map[string]string
}

// parseURL never quotes the text in an error, as it may hold a token.
func parseURL(text string) (endpoint, error) {
	e := endpoint{token: os.Getenv(tokenEnv), user: os.Getenv("USER"), agent: "gleed", headers: map[string]string{}}
	base, parameters, _ := strings.Cut(text, ";")
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "sc" || u.Hostname() == "" || u.User != nil || strings.Trim(u.RequestURI(), "/") != "" {
		return e, errors.New("it must look like sc://host:15002/;key=value")
	}
	if e.address = u.Host; u.Port() == "" {
		e.address = net.JoinHostPort(u.Hostname(), defaultPort)
	}
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ';' }) {
		key, escaped, hasValue := strings.Cut(parameter, "=")
		value, err := url.PathUnescape(escaped)
		if !hasValue || err != nil {
			return e, errors.New("each of its parameters must be key=value, percent-encoded")
		}
		switch key {
		case "token":
			e.token = value
		case "user_id":
			e.user = value
		case "user_agent":
			e.agent = value
		case "use_ssl":
			if e.secure, err = strconv.ParseBool(value); err != nil {
				return e, errors.New("use_ssl must be true or false")
			}
		case "session_id":
			return e, errors.New("session_id is not supported, as Gleed opens and configures sessions of its own")
		default:
			e.headers[strings.ToLower(key)] = value
		}
	}
	if e.token != "" {
		e.headers["authorization"] = "Bearer " + e.token
		e.secure = e.secure || u.Hostname() != "localhost"
	}
	return e, nil
}

// GetRequestMetadata implements credentials.PerRPCCredentials.
func (e endpoint) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return e.headers, nil
}

// RequireTransportSecurity implements credentials.PerRPCCredentials.
func (e endpoint) RequireTransportSecurity() bool { return e.secure }

// Dial prepares a connection, which the first request opens.
func Dial(text string) (*Conn, error) {
	e, err := parseURL(text)
	if err != nil {
		return nil, errs.New("INVALID_CONNECT_URL", "the URL of the cluster is not valid: %w", err)
	}
	conn, err := e.dial()
	if err != nil {
		return nil, errs.Wrap(err)
	}
	return &Conn{conn, e, newStopping()}, nil
}

func (e endpoint) dial() (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if e.secure {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = firstDelay, longestDelay
	return grpc.NewClient("passthrough:///"+e.address,
		grpc.WithTransportCredentials(transport), grpc.WithPerRPCCredentials(e), grpc.WithUserAgent(e.agent),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 20 * time.Second}),
		grpc.WithInitialWindowSize(window), grpc.WithInitialConnWindowSize(4*window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
}

// Close ends the connection, and gives up on the jobs that are still to be stopped.
func (c *Conn) Close() error {
	c.stopping.giveUp()
	return c.grpc.Close()
}

func method(name string) string { return "/spark.connect.SparkConnectService/" + name }
