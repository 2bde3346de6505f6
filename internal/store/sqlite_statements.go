package store

import (
	"context"
	"database/sql/driver"
)

// Parsing a query costs SQLite more than running it, and its driver parses each one
// anew. These wrappers keep the statements, for the queue's queries as for ours.

// maxStatements bounds what is kept, since the text of some queries varies.
const maxStatements = 200

type keepingConnector struct{ driver.Connector }

func (c keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &keepingConn{conn.(preparingConn), map[string]statement{}}, nil
}

// A preparingConn has no Query or Exec, so database/sql prepares every query.
type preparingConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ConnBeginTx
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtQueryContext
	driver.StmtExecContext
}

// A keepingConn needs no lock: database/sql holds one around each call.
type keepingConn struct {
	preparingConn
	// idle lacks the statements that are in use, so none is run twice at once.
	idle map[string]statement
}

func (c *keepingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if kept, found := c.idle[query]; found {
		delete(c.idle, query)
		return lentStatement{kept, c, query}, nil
	}
	prepared, err := c.preparingConn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return lentStatement{prepared.(statement), c, query}, nil
}

func (c *keepingConn) Close() error {
	c.forget()
	return c.preparingConn.Close()
}

func (c *keepingConn) forget() {
	for _, kept := range c.idle {
		kept.Close()
	}
	clear(c.idle)
}

type lentStatement struct {
	statement
	conn  *keepingConn
	query string
}

func (s lentStatement) Close() error {
	if s.conn.idle[s.query] != nil {
		return s.statement.Close()
	}
	if len(s.conn.idle) == maxStatements {
		s.conn.forget()
	}
	s.conn.idle[s.query] = s.statement
	return nil
}
