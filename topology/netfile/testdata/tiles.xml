<?xmlversion="1.0" encoding="UTF-8"?>
<platform width="3" height="1">
  <topology topoType="custom" routerDepth="2" linkDepth="1">
    <link source="(0,0)" sink="(1,0)"/>
    <link source="(1,0)" sink="(2,0)"/>
    <link source="(2,0)" sink="(0,0)"/>
  </topology>
</platform>
<communication comType="custom" phits="3" bandwidth="2">
  <channel from="(0,0)" to="(2,0)"/>
  <channel from="(2,0)" to="(1,0)" bandwidth="5" phits="1"/>
</communication>
