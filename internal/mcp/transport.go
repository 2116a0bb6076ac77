package mcp

import (
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ballast/ballast/internal/jsonl"
)

// A lineTransport carries one message a line. It differs from the SDK's own in two
// ways: a line that is no message gets an error and the session goes on, and requests
// that came before the end of the input are still answered.
type lineTransport struct {
	in  io.Reader
	out io.Writer
}

// subscribe is the one request that stays unanswered for as long as the session lasts.
const subscribe = "subscriptions/listen"

const notAMessage = `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"the line is not a JSON-RPC message"}}`

func (t *lineTransport) Connect(context.Context) (sdk.Connection, error) {
	c := &lineConn{out: t.out, messages: make(chan jsonrpc.Message), closed: make(chan struct{}), pending: map[jsonrpc.ID]bool{}}
	go c.pump(t.in)
	return c, nil
}

type lineConn struct {
	messages  chan jsonrpc.Message
	closed    chan struct{}
	closeOnce sync.Once

	mu       sync.Mutex // guards out and pending
	out      io.Writer
	pending  map[jsonrpc.ID]bool
	answered sync.WaitGroup // counts pending
}

func (c *lineConn) pump(in io.Reader) {
	defer c.Close()
	_ = jsonl.Lines(in, func(line jsonl.Line) { // a read error ends the input like any other end
		if len(line.Text) == 0 && line.Err == nil {
			return
		}
		message, err := jsonrpc.DecodeMessage(append([]byte{}, line.Text...))
		if err != nil {
			_ = c.writeLine([]byte(notAMessage)) // the next real reply reports a broken output
			return
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != subscribe {
			c.setPending(request.ID, true)
		}
		select {
		case c.messages <- message:
		case <-c.closed:
		}
	})
	c.answered.Wait()
}

func (c *lineConn) setPending(id jsonrpc.ID, pending bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case pending && !c.pending[id]:
		c.pending[id] = true
		c.answered.Add(1)
	case !pending && c.pending[id]:
		delete(c.pending, id)
		c.answered.Done()
	}
}

func (c *lineConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.setPending(response.ID, false)
	}
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.writeLine(data)
}

func (c *lineConn) writeLine(data []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := c.out.Write(append(data, '\n'))
	return err
}

func (c *lineConn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

func (c *lineConn) SessionID() string { return "" }
