<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
  <sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
  <cols>
    {%- for width in widths %}
    <col min="{{ loop.index }}" max="{{ loop.index }}" width="{{ width }}" customWidth="1"/>
    {%- endfor %}
  </cols>
  <sheetData>
    {%- for cells in grid %}{% set row = loop.index %}
    <row r="{{ row }}">
      {%- for cell in cells -%}
      <c r="{{ 'ABCDEFGHI'[loop.index0] }}{{ row }}" s="1" t="inlineStr"><is><t xml:space="preserve">{{ cell }}</t></is></c>
      {%- endfor -%}
    </row>
    {%- endfor %}
  </sheetData>
</worksheet>
