// Self-checking bench for @{top}. It uploads table.hex, sends samples.hex with random idles,
// takes results with random back-pressure, and compares them with results.hex.
// It prints PASS, or ends in $fatal.
`timescale 1ns / 1ns

module @{top}_tb;
  localparam TABLE_BYTES = @{table_bytes};
  localparam SAMPLES = @{samples};
  localparam RESULT_BYTES = @{result_bytes};
  localparam [63:0] CYCLE_LIMIT = 64'd@{cycle_limit};

  reg [7:0] geometry[0:TABLE_BYTES-1];
  reg [@{sample_top}:0] samples[0:SAMPLES-1];
  reg [8:0] results[0:RESULT_BYTES-1];  // {tlast, tdata}

  initial begin
    $readmemh("table.hex", geometry);
    $readmemh("samples.hex", samples);
    $readmemh("results.hex", results);
  end

  reg clk = 0;
  always #5 clk = !clk;

  reg [63:0] cycle = 0;
  integer uploaded = 0, sent = 0, received = 0;
  wire rst = cycle < 2;

  reg s_table_tvalid = 0, s_axis_tvalid = 0, m_axis_tready = 0;
  wire s_table_tready, s_axis_tready, m_axis_tvalid, m_axis_tlast;
  wire [7:0] m_axis_tdata;

  @{top} dut (
      .clk(clk),
      .rst(rst),
      .talkers(4'd0),
      .s_table_tdata(geometry[uploaded%TABLE_BYTES]),
      .s_table_tlast(uploaded == TABLE_BYTES - 1),
      .s_table_tvalid(s_table_tvalid),
      .s_table_tready(s_table_tready),
      .s_axis_tdata(samples[sent%SAMPLES]),
      .s_axis_tuser(1'b0),
      .s_axis_tvalid(s_axis_tvalid),
      .s_axis_tready(s_axis_tready),
      .m_axis_tdata(m_axis_tdata),
      .m_axis_tlast(m_axis_tlast),
      .m_axis_tvalid(m_axis_tvalid),
      .m_axis_tready(m_axis_tready)@{probe_pins}
  );

  always @@(posedge clk) begin
    cycle <= cycle + 1;
    if (cycle == CYCLE_LIMIT) $fatal(1, "FAIL: only %0d result bytes came", received);
    if (!rst) begin
      if (!s_table_tvalid) s_table_tvalid <= uploaded < TABLE_BYTES;
      else if (s_table_tready) begin
        uploaded <= uploaded + 1;
        s_table_tvalid <= 0;
      end

      if (!s_axis_tvalid) s_axis_tvalid <= sent < SAMPLES && $random % 2 == 0;
      else if (s_axis_tready) begin
        sent <= sent + 1;
        s_axis_tvalid <= 0;
      end

      m_axis_tready <= $random % 2 == 0;
      if (m_axis_tvalid && m_axis_tready) begin
        if ({m_axis_tlast, m_axis_tdata} !== results[received])
          $fatal(1, "FAIL: result byte %0d is %h, not %h, on cycle %0d", received,
                 {m_axis_tlast, m_axis_tdata}, results[received], cycle);
        received <= received + 1;
        if (received == RESULT_BYTES - 1) begin
          $display("PASS: @{blocks} blocks, %0d result bytes", RESULT_BYTES);
          $finish;
        end
      end
    end
  end
endmodule
