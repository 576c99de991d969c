// Self-checking bench for @{top}. It sends each block's evidences.hex with random idles, takes
// results with random back-pressure, and compares them with the block's votes.hex and totals.hex.
// It prints PASS, or ends in $fatal.
`timescale 1ns / 1ns

module @{top}_tb;
  localparam BLOCKS = @{blocks}, LINES = @{lines}, FRAMES = @{frames}, VOTES = @{votes_sent};
  localparam WORDS = FRAMES * @{transfers}, WORD_BITS = @{transfer_bits}, BEATS = @{transfer_beats};
  localparam COLUMNS = @{transfer_columns}, COLUMN_BEATS = @{column_beats}, LANES = @{lanes};
  localparam BITS = @{evidence_bits}, LEVELS = @{beat_levels}, PITCH = @{level_pitch}, WORTH_BITS = @{worth_bits};
  localparam LINE_BITS = @{line_bits}, WEIGHT_BITS = @{weight_bits}, TOTAL_BITS = @{total_bits};
  localparam RESULTS = VOTES + LINES;
  localparam [63:0] CYCLE_LIMIT = 64'd@{block_cycles} * 4 * BLOCKS + 2 * LINES + 100;

  reg [WORD_BITS-1:0] words[0:BLOCKS*WORDS-1];  // {quiet, worth, the planes of each column}
  reg [WEIGHT_BITS+LINE_BITS:0] votes[0:BLOCKS*FRAMES-1];  // {quiet, weight, line}
  reg [2*TOTAL_BITS-1:0] totals[0:BLOCKS*LINES-1];  // {quiet, total}

  reg [8*32-1:0] path;
  integer n;
  initial
    for (n = 0; n < BLOCKS; n = n + 1) begin
      $sformat(path, "block%0d/evidences.hex", n);
      $readmemh(path, words, n * WORDS, (n + 1) * WORDS - 1);
      $sformat(path, "block%0d/votes.hex", n);
      $readmemh(path, votes, n * FRAMES, (n + 1) * FRAMES - 1);
      $sformat(path, "block%0d/totals.hex", n);
      $readmemh(path, totals, n * LINES, (n + 1) * LINES - 1);
    end

  // The s_axis_tdata of one beat of a transfer. The bits that the core must ignore are set.
  function [63:0] levels(input [WORD_BITS-1:0] word, input integer beat);
    integer column, first, n, k;
    begin
      levels = ~64'd0;
      column = beat / COLUMN_BEATS;
      first  = beat % COLUMN_BEATS * LEVELS;
      if (column < COLUMNS)
        for (n = 0; n < LEVELS && first + n < LANES; n = n + 1)
          for (k = 0; k < BITS; k = k + 1)
            levels[n*PITCH+k] = word[(column*BITS+k)*LANES+first+n];
      else begin
        for (k = 0; k < WORTH_BITS; k = k + 1) levels[k] = word[WORD_BITS-1-WORTH_BITS+k];
        levels[8] = word[WORD_BITS-1];
      end
    end
  endfunction

  // The {tlast, tuser, tdata} of one beat of a block's packet.
  function [65:0] result(input integer block, input integer beat);
    reg [2*TOTAL_BITS-1:0] sums;
    begin
      result = 0;
      if (beat < VOTES)
        {result[16+:WEIGHT_BITS], result[0+:LINE_BITS]} = votes[block*FRAMES+beat][WEIGHT_BITS+LINE_BITS-1:0];
      else begin
        sums = totals[block*LINES+beat-VOTES];
        result[15:0] = beat - VOTES;
        result[16+:TOTAL_BITS] = sums[0+:TOTAL_BITS];
        result = result | sums[TOTAL_BITS+:TOTAL_BITS] << @{quiet_bit};
        result[65:64] = {beat == RESULTS - 1, 1'b1};
      end
    end
  endfunction

  reg clk = 0;
  always #5 clk = !clk;

  reg [63:0] cycle = 0;
  integer word = 0, beat = 0, block = 0, received = 0;
  wire rst = cycle < 2;

  reg [63:0] s_axis_tdata;
  reg s_axis_tvalid = 0, m_axis_tready = 0;
  wire s_axis_tready, m_axis_tvalid, m_axis_tuser, m_axis_tlast;
  wire [63:0] m_axis_tdata;
  wire [65:0] taken = {m_axis_tlast, m_axis_tuser, m_axis_tdata};

  @{top} dut (
      .clk(clk),
      .rst(rst),
      .s_axis_tdata(s_axis_tdata),
      .s_axis_tvalid(s_axis_tvalid),
      .s_axis_tready(s_axis_tready),
      .m_axis_tdata(m_axis_tdata),
      .m_axis_tuser(m_axis_tuser),
      .m_axis_tlast(m_axis_tlast),
      .m_axis_tvalid(m_axis_tvalid),
      .m_axis_tready(m_axis_tready)
  );

  always @@(posedge clk) begin
    cycle <= cycle + 1;
    if (cycle == CYCLE_LIMIT) $fatal(1, "FAIL: only %0d results of block %0d came", received, block);
    if (!rst) begin
      if (^{s_axis_tready, m_axis_tvalid} === 1'bx)
        $fatal(1, "FAIL: a handshake is unknown on cycle %0d", cycle);

      if (!s_axis_tvalid || s_axis_tready) begin
        s_axis_tvalid <= 0;
        if (word < BLOCKS * WORDS && $random % 8 != 0) begin
          s_axis_tvalid <= 1;
          s_axis_tdata <= levels(words[word], beat);
          beat <= (beat + 1) % BEATS;
          if (beat == BEATS - 1) word <= word + 1;
        end
      end

      m_axis_tready <= $random % 2 == 0;
      if (m_axis_tvalid && m_axis_tready) begin
        if (taken !== result(block, received))
          $fatal(1, "FAIL: result %0d of block %0d is %h, not %h, on cycle %0d", received, block,
                 taken, result(block, received), cycle);
        received <= (received + 1) % RESULTS;
        if (m_axis_tlast) block <= block + 1;
        if (m_axis_tlast && block == BLOCKS - 1) begin
          $display("PASS: @{blocks} blocks, %0d results", BLOCKS * RESULTS);
          $finish;
        end
      end
    end
  end
endmodule
